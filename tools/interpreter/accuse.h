// Goes back to the first stored value that a blame reached, and gathers the evidence.
#pragma once

#include "interpreter/judge.h"

namespace hldump::tool::interpreter {

Culprit accuse(const Run &run, Element stage, const Blame &blame, const Reach &reach, const VerifyOptions &options);

} // namespace hldump::tool::interpreter
