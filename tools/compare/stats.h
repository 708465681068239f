// Summarises the computed values of an array.
#pragma once

#include "core/array.h"

namespace hldump::tool {

struct Stats {
    uint64_t count = 0;
    uint64_t zeros = 0, nans = 0, infinities = 0;
    // The rest describe the finite values, and mean nothing where `min` is absent.
    std::optional<Scalar> min, max;
    double mean = 0;
    double deviation = 0;            // of the population
    std::vector<uint64_t> histogram; // equal bins from min to max
};

constexpr size_t default_bins = 16;

// The histogram takes a second pass, which 0 bins saves.
Stats compute_stats(const Values &values, size_t bins = default_bins);

} // namespace hldump::tool
