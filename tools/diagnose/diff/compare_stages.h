// Compares two stages by coordinate, however their records overlap or lie apart.
#pragma once

#include "match/align.h"

namespace hldump::tool {

struct StageComparison {
    Comparison comparison;
    uint64_t computed_a = 0, computed_b = 0;
    double psnr = 0;                     // in dB; Inf where no finite values differ
    bool differs_in_overwritten = false; // `first` is a value that a later record of its side overwrote
};

StageComparison compare_stages(const Aligned &stages, const Tolerances &tolerances);

} // namespace hldump::tool
