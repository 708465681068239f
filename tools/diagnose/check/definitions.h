// Checks a frame's stages against the algorithm, and tells origins from what merely inherits them.
#pragma once

#include "diagnose/check/accept.h"
#include "eval/run.h"

namespace hldump::tool {

struct DefinitionCheck {
    std::vector<Finding> findings; // inputs, then Funcs in pipeline order
    std::vector<StageTally> tallies;
    // The stages that were examined. The rest are not in the algorithm, or have no values.
    std::set<const Stage *> covered;
    // The arguments that the interpreter followed into every stage that reads them. If one of these
    // did harm, it is among the findings.
    std::set<std::string> followed_arguments;
};

// Adds its coverage, gaps and notes to `result`.
DefinitionCheck check_definitions(const Frame &frame, const eval::Run &run, const CheckOptions &options,
                                  const Accepted &accepted, CheckResult &result);

} // namespace hldump::tool
