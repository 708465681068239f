#include "diagnose/check/tally.h"

#include <algorithm>
#include <utility>

namespace hldump::tool {

void StageTally::add(const StageTally &other) {
    if (other.undecided > undecided) {
        obstacle = other.obstacle;
        inlined_floats = other.inlined_floats;
    }
    values += other.values;
    verified += other.verified;
    undecided += other.undecided;
    unused += other.unused;
    for (const auto &[reason, count] : other.reasons) {
        reasons[reason] += count;
    }
    looseness = std::max(looseness, other.looseness);
}

StageTally tally_of(const Frame &frame, const Stage &stage, const ir::Func &func, const eval::Verdict &verdict,
                    uint64_t values) {
    StageTally tally{frame.pipeline, stage.name, Basis::definition, values};
    if (func.definitions.empty()) {
        tally.basis = func.extern_name.empty() ? Basis::no_definition : Basis::extern_stage;
        tally.undecided = tally.is_given() ? 0 : values;
        return tally;
    }
    tally.verified = verdict.verified;
    tally.undecided = verdict.undecided;
    tally.unused = verdict.unwritten;
    tally.obstacle = verdict.refusal.empty() ? verdict.obstacle : eval::Obstacle::cost;
    tally.inlined_floats = verdict.inlined_floats;
    tally.looseness = verdict.looseness;
    for (const auto &[reason, count] : verdict.reasons) {
        tally.reasons[verdict.refusal.empty() ? reason : fmt::format("{} ({})", reason, verdict.refusal)] = count;
    }
    return tally;
}

void settle_garbage(StageTally &tally, uint64_t excused, bool is_recomputed) {
    if (!is_recomputed) {
        tally.basis = excused != 0 ? Basis::no_reader : tally.basis;
        tally.undecided += excused;
        return;
    }
    tally.unused += excused;
    if (tally.obstacle != eval::Obstacle::rounding) {
        tally.unused += std::exchange(tally.undecided, 0);
        tally.reasons.clear();
    }
}

} // namespace hldump::tool
