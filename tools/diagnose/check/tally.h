// Counts how many of a stage's values were verified, and what became of the others.
#pragma once

#include "eval/verify/verify.h"
#include "reader/dump.h"

namespace hldump::tool {

// What a stage's values were judged by.
enum class Basis {
    definition,
    // These are taken as given.
    extern_stage,
    plain_dump,
    input,
    // These leave values undecided.
    no_algorithm,
    no_definition,
    no_reader, // it may hold garbage, and only a stage that reads it could tell
};

// What became of one stage's values, over all frames. Those that it does not count are wrong, or given.
struct StageTally {
    std::string pipeline, stage;
    Basis basis = Basis::definition;
    uint64_t values = 0, verified = 0, undecided = 0;
    uint64_t unused = 0;                       // undef, or garbage. A stage that reads one answers for it
    std::map<std::string, uint64_t> reasons{}; // the interpreter's, for the undecided ones
    eval::Obstacle obstacle = eval::Obstacle::rounding;
    std::vector<std::string> inlined_floats{};
    double looseness = 0;     // as eval::Verdict has it
    bool is_accepted = false; // its undecided values are no gap

    bool is_given() const {
        return basis == Basis::extern_stage || basis == Basis::plain_dump || basis == Basis::input;
    }
    void add(const StageTally &other);
};

StageTally tally_of(const Frame &frame, const Stage &stage, const ir::Func &func, const eval::Verdict &verdict,
                    uint64_t values);

// For a stage that may hold garbage, of which `excused` values look wrong. Only a stage that recomputes it can tell
// that nothing read them.
void settle_garbage(StageTally &tally, uint64_t excused, bool is_recomputed);

} // namespace hldump::tool
