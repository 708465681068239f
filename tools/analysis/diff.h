// Compares two runs, stage by stage.
#pragma once

#include "analysis/align.h"

namespace hldump::tool {

struct DiffOptions {
    Tolerances tolerances;
    bool partial = false; // gaps do not make the runs unequal
    AxisOrder axis_order;
};

// Points into the dumps. `comparison` and what follows it mean nothing unless pair.has_both().
struct StageDiff {
    FramePair frame; // without its stages
    StagePair pair;
    Comparison comparison;
    Box region_a, region_b; // as compared
    uint64_t computed_a = 0, computed_b = 0;
    double psnr = 0;     // in dB; Inf where no finite values differ
    bool blamed = false; // it differs, and not merely in what may be unwritten memory

    // A's frame, unless A is a plain file.
    const Frame &named_frame() const {
        return frame.a->pipeline.empty() ? *frame.b : *frame.a;
    }
};

struct DiffResult {
    std::vector<StageDiff> stages; // those with values on a side: by frame, then in pipeline order
    std::optional<size_t> first;   // the first of them that is blamed
    std::vector<std::string> gaps; // what one side lacks, so that the runs cannot be called equal
    std::vector<std::string> notes;
    AxisOrder likely_axis_order;
    uint64_t compared = 0;
    bool equal = false;
};

// `frames` comes from pair_dumps(a, b).
DiffResult diff(const Dump &a, const Dump &b, const std::vector<FramePair> &frames, const DiffOptions &options);

} // namespace hldump::tool
