// Compares two runs, stage by stage.
#pragma once

#include "analysis/compare_stages.h"
#include "analysis/verdict.h"

namespace hldump::tool {

struct DiffOptions {
    Tolerances tolerances;
    bool partial = false; // accepts unfinished runs, and what only one side has
    AxisOrder axis_order;
};

// Points into the dumps. The comparison and the regions mean nothing unless pair.has_both().
struct StageDiff : StageComparison {
    FramePair frame; // without its stages
    StagePair pair;
    Box region_a, region_b; // as compared
    bool blamed = false;    // it differs, and not merely in what may be unwritten memory

    // A's frame, unless A is a plain file.
    const Frame &named_frame() const {
        return frame.a->pipeline.empty() ? *frame.b : *frame.a;
    }
};

struct DiffResult {
    Verdict verdict;
    std::vector<StageDiff> stages; // those with values on a side: by frame, then in pipeline order
    std::optional<size_t> first;   // the first of them that is blamed
    std::vector<std::string> notes;
    AxisOrder likely_axis_order;
    uint64_t compared = 0;
};

// `frames` comes from pair_dumps(a, b).
DiffResult diff(const Dump &a, const Dump &b, const std::vector<FramePair> &frames, const DiffOptions &options);

} // namespace hldump::tool
