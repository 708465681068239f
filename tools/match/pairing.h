// Decides which frame and stage of one run corresponds to which of another.
#pragma once

#include "match/correspondence.h"
#include "reader/select.h"

namespace hldump::tool {

// These point into the dumps. One side is null where there is no counterpart.
struct StagePair {
    const Stage *a, *b;

    const Stage &either() const {
        return a != nullptr ? *a : *b;
    }
    bool in_a() const {
        return a != nullptr && a->has_values();
    }
    bool in_b() const {
        return b != nullptr && b->has_values();
    }
    bool has_both() const {
        return in_a() && in_b();
    }
};

struct FramePair {
    const Frame *a, *b;
    std::vector<StagePair> stages;                 // in A's order, then those that only B has
    std::shared_ptr<const Correspondence> funcs{}; // null unless both have an algorithm that can be used

    const Frame &either() const {
        return a != nullptr ? *a : *b;
    }
};

struct PairSelection : Selection {
    std::optional<int64_t> frame_b; // where B's frame has another number
};

// Narrows both dumps to the selected frames, then pairs what is selected.
std::vector<FramePair> pair_dumps(Dump &a, Dump &b, const PairSelection &selection);

// In A's order, then those that only B has. Either frame may be null.
std::vector<StagePair> pair_inputs(const FramePair &frames);

} // namespace hldump::tool
