// Finds where NaN or Inf starts, and records that disagree where they overlap.
#pragma once

#include "analysis/compare.h"
#include "reader/dump.h"

namespace hldump::tool {

struct NonFinite {
    Coord coord;
    Scalar value;
};

struct Disagreement {
    Difference values;         // the earlier record's, and the last one's
    size_t record_a, record_b; // which records those are
};

// Points into the dump that was checked.
struct StageCheck {
    const Frame *frame;
    const Stage *stage;
    uint64_t nans = 0, infinities = 0, disagreements = 0;
    std::optional<NonFinite> first_non_finite;
    std::optional<Disagreement> first_disagreement;

    // A NaN or Inf comes before a disagreement.
    const Coord &first_coord() const {
        return first_non_finite ? first_non_finite->coord : first_disagreement->values.coord;
    }
};

struct CheckResult {
    std::vector<StageCheck> findings; // by frame, then in pipeline order
    uint64_t stages = 0, values = 0;  // how many were checked
    std::vector<std::string> notes;
};

// Refuses a dump with no values.
CheckResult check(const Dump &dump, const Tolerances &tolerances);

// Whether what looks wrong in the stage may be only memory that it never wrote.
inline bool may_hold_garbage(const Stage &stage) {
    return stage.undef && !stage.output;
}

} // namespace hldump::tool
