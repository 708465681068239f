// Finds the first thing that went wrong in a run.
#pragma once

#include "analysis/overlap.h"
#include "analysis/verdict.h"

namespace hldump::tool {

enum class FindingKind { nan, inf, disagreement, failed, unfinished };

// As --json has it.
const char *name_of(FindingKind kind);

struct NonFinite {
    Coord coord;
    Scalar value;
};

// What is wrong with the values of one stage or input.
struct Faults {
    uint64_t values = 0, nans = 0, infinities = 0;
    std::optional<NonFinite> first_non_finite;
    Box non_finite_bounds;
    Disagreements disagreements;
};

// Points into the dump that was checked. A kind with details of its own adds a member for them.
struct Finding {
    FindingKind kind;
    const Frame *frame;
    const Stage *stage = nullptr; // null where the finding is about the whole frame
    Coord coord{};
    Faults faults{};
};

struct CheckOptions {
    Tolerances tolerances;
    bool partial = false; // accepts an unfinished capture
};

struct CheckResult {
    Verdict verdict;
    std::vector<Finding> findings; // by frame: inputs, stages in pipeline order, then how it ended
    uint64_t values = 0;           // how many were checked, in stages
    uint64_t inputs = 0;
    std::vector<std::string> notes;
};

// Refuses a dump that has neither values nor a finding.
CheckResult check(const Dump &dump, const CheckOptions &options);

// Why what looks wrong in the stage may be only memory that nothing reads; null if it cannot be.
const char *garbage_excuse(const Stage &stage);

} // namespace hldump::tool
