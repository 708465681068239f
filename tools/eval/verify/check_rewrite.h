// Checks a Func that rfactor rewrote against its updates as they were written.
#pragma once

#include "eval/verify/verify.h"

namespace hldump::tool::eval {

using Verifier = std::vector<Verdict> (*)(const Run &, FuncId, const VerifyOptions &);

// `verdicts` are what `verify_form` gave for the rewritten Func. They gain a mismatch where, from the same
// operands, the rewritten form gives the stored values and the written one cannot.
void check_rewrite(const Run &run, FuncId id, VerifyOptions options, Verifier verify_form,
                   std::vector<Verdict> &verdicts);

} // namespace hldump::tool::eval
