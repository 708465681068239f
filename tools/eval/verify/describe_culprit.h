// Goes back to the first stored value that a blame reached, and gathers the evidence.
#pragma once

#include "eval/verify/verify_tile.h"

namespace hldump::tool::eval {

Culprit describe_culprit(const Run &run, Element stage, const Blame &blame, const Reach &reach,
                         const VerifyOptions &options);

} // namespace hldump::tool::eval
