#include "analysis/stats.h"

#include <cfloat>
#include <cmath>
#include <numeric>

#include "analysis/lanes.h"
#include "analysis/parallel.h"
#include "reader/blocks.h"

namespace hldump::tool {
namespace {

// Sums are of each value's distance from `centre`, which keeps a small deviation exact beside a
// large mean.
struct BlockSums {
    double centre, min, max, sum, squares;
    uint64_t zeros;
};

// `values` is aligned, and has room for padding.
HLDUMP_KERNEL BlockSums sum_block(double *values, size_t count) {
    constexpr size_t ways = 2;
    const double centre = values[0];
    const size_t padded = pad(values, count, ways * lane_count, centre);
    const auto *vectors = reinterpret_cast<const Reals *>(values);
    Reals min[ways] = {vectors[0], vectors[0]}, max[ways] = {vectors[0], vectors[0]};
    Reals sum[ways] = {}, squares[ways] = {};
    Flags zeros = {};
    for (size_t i = 0; i < padded / lane_count; i += ways) {
        for (size_t way = 0; way < ways; way++) {
            const Reals x = vectors[i + way];
            min[way] = min[way] < x ? min[way] : x;
            max[way] = max[way] > x ? max[way] : x;
            sum[way] += x - centre;
            squares[way] += (x - centre) * (x - centre);
            zeros -= x == 0;
        }
    }
    BlockSums sums{centre, centre, centre, 0, 0, 0};
    for (size_t lane = 0; lane < lane_count; lane++) {
        sums.min = std::min({sums.min, min[0][lane], min[1][lane]});
        sums.max = std::max({sums.max, max[0][lane], max[1][lane]});
        sums.sum += sum[0][lane] + sum[1][lane];
        sums.squares += squares[0][lane] + squares[1][lane];
        sums.zeros += zeros[lane];
    }
    sums.zeros -= centre == 0 ? padded - count : 0;
    return sums;
}

struct Moments {
    uint64_t finite = 0, zeros = 0, nans = 0, infinities = 0;
    double min = HUGE_VAL, max = -HUGE_VAL;
    Int128 least_integer = Int128{1} << 64, greatest_integer = -(Int128{1} << 64);
    // The squares of float64 values need the range.
    long double mean = 0, squared_deviations = 0;

    void add(uint64_t count, long double other_mean, long double other_squared_deviations) {
        const long double step = other_mean - mean;
        const long double weight = count == 0 ? 0 : static_cast<long double>(count) / (finite + count);
        mean += step * weight;
        squared_deviations += other_squared_deviations + step * step * weight * finite;
        finite += count;
    }

    void add(const Moments &other) {
        add(other.finite, other.mean, other.squared_deviations);
        zeros += other.zeros;
        nans += other.nans;
        infinities += other.infinities;
        min = std::min(min, other.min);
        max = std::max(max, other.max);
        least_integer = std::min(least_integer, other.least_integer);
        greatest_integer = std::max(greatest_integer, other.greatest_integer);
    }

    void add(Type type, const Block &block) {
        alignas(lane_alignment) double values[block_size];
        size_t count = block.count;
        widen(type, block.a, count, values);
        BlockSums sums = sum_block(values, count);
        if (!std::isfinite(sums.squares)) {
            count = drop_non_finite(values, count);
            if (count == 0) {
                return;
            }
            sums = sum_block(values, count);
        }
        zeros += sums.zeros;
        min = std::min(min, sums.min);
        max = std::max(max, sums.max);
        if (std::isnormal(sums.squares) || sums.min == sums.max) {
            const double offset = sums.sum / static_cast<double>(count);
            add(count, static_cast<long double>(sums.centre) + offset, sums.squares - sums.sum * offset);
        } else {
            std::for_each(values, values + count, [&](double value) { add(1, value, 0); });
        }
        for (size_t i = 0; is_wide_integer(type) && i < count; i++) {
            const uint8_t *element = block.a + 8 * i;
            const Int128 value = type == Type::u64 ? Int128{load_as<uint64_t>(element)} : load_as<int64_t>(element);
            least_integer = std::min(least_integer, value);
            greatest_integer = std::max(greatest_integer, value);
        }
    }

    size_t drop_non_finite(double *values, size_t count) {
        size_t kept = 0;
        for (size_t i = 0; i < count; i++) {
            const double value = values[i];
            nans += std::isnan(value);
            infinities += std::isinf(value);
            values[kept] = value;
            kept += std::isfinite(value);
        }
        return kept;
    }
};

// Works in halves, since max - min may overflow.
struct Binning {
    double half_min, scale;
    size_t bins;

    // Gives `bins` for NaN and Inf.
    [[gnu::always_inline]] int32_t bin_of(double value) const {
        const auto count = static_cast<double>(static_cast<int32_t>(bins));
        const double place = (value * 0.5 - half_min) * scale;
        const double inside = place < count - 1 ? place : count - 1;
        return static_cast<int32_t>(std::abs(value) <= DBL_MAX ? inside : count);
    }
};

HLDUMP_KERNEL void find_bins(Binning binning, const double *__restrict values, size_t count, uint8_t *__restrict bins) {
    for (size_t i = 0; i < count; i++) {
        bins[i] = static_cast<uint8_t>(binning.bin_of(values[i]));
    }
}

// For a few bins, a vector pass for each is faster than one scalar pass for all.
constexpr size_t few_bins = 32;
constexpr size_t tally_batch = 8 * block_size;

HLDUMP_KERNEL void tally(uint8_t *found, size_t count, std::vector<uint64_t> &histogram) {
    using Tallies = uint8_t __attribute__((vector_size(32), may_alias));
    const size_t vectors = (count + sizeof(Tallies) - 1) / sizeof(Tallies);
    std::fill(found + count, found + vectors * sizeof(Tallies), few_bins);
    for (size_t bin = 0; bin < histogram.size(); bin++) {
        Tallies tallies = {};
#pragma GCC unroll 4
        for (size_t i = 0; i < vectors; i++) {
            tallies -=
                reinterpret_cast<Tallies>(reinterpret_cast<const Tallies *>(found)[i] == static_cast<uint8_t>(bin));
        }
        const auto *lanes = reinterpret_cast<const uint8_t *>(&tallies);
        histogram[bin] += std::accumulate(lanes, lanes + sizeof tallies, 0U);
    }
}

std::vector<uint64_t> histogram_of_piece(const Values &values, const Binning &binning, uint64_t begin, uint64_t end) {
    std::vector<uint64_t> histogram(binning.bins);
    alignas(lane_alignment) uint8_t found[tally_batch];
    size_t waiting = 0;
    for_each_block(values.array.box, values, nullptr, begin, end, [&](const Block &block) {
        alignas(lane_alignment) double reals[block_size];
        widen(values.array.type, block.a, block.count, reals);
        if (binning.bins > few_bins) {
            for (size_t i = 0; i < block.count; i++) {
                if (const size_t bin = binning.bin_of(reals[i]); bin < binning.bins) {
                    histogram[bin]++;
                }
            }
            return true;
        }
        if (waiting + block.count > tally_batch) {
            tally(found, waiting, histogram);
            waiting = 0;
        }
        find_bins(binning, reals, block.count, found + waiting);
        waiting += block.count;
        return true;
    });
    tally(found, waiting, histogram);
    return histogram;
}

// No statistic depends on the order of the values, so take them as they lie.
Values in_memory_order(const Values &values) {
    std::vector<size_t> order(values.array.box.size());
    std::iota(order.begin(), order.end(), 0);
    const Coord &strides = values.array.strides;
    std::sort(order.begin(), order.end(),
              [&](size_t a, size_t b) { return std::pair(strides[a], a) < std::pair(strides[b], b); });
    return values.permuted(order);
}

Scalar extreme(Type type, double real, Int128 integer) {
    if (is_float(type)) {
        return round_to_float(type, real);
    }
    const auto bits = static_cast<uint64_t>(is_wide_integer(type) ? integer : static_cast<int64_t>(real));
    return Scalar::at(type, reinterpret_cast<const uint8_t *>(&bits));
}

} // namespace

Stats compute_stats(const Values &values, size_t bins) {
    const Values ordered = in_memory_order(values);
    const Type type = values.array.type;
    const uint64_t count = count_of(values.array.box);
    Moments all;
    for (const Moments &piece : map_pieces("summing", count, [&](uint64_t begin, uint64_t end) {
             Moments moments;
             for_each_block(ordered.array.box, ordered, nullptr, begin, end, [&](const Block &block) {
                 moments.add(type, block);
                 return true;
             });
             return moments;
         })) {
        all.add(piece);
    }

    Stats stats;
    stats.count = values.computed;
    stats.zeros = all.zeros;
    stats.nans = all.nans;
    stats.infinities = all.infinities;
    stats.histogram.resize(bins);
    if (all.finite == 0) {
        return stats;
    }
    stats.min = extreme(type, all.min, all.least_integer);
    stats.max = extreme(type, all.max, all.greatest_integer);
    stats.mean = static_cast<double>(all.mean);
    stats.deviation = static_cast<double>(std::sqrt(std::max(all.squared_deviations, 0.0L) / all.finite));
    if (bins == 0) {
        return stats;
    }
    const double half_range = all.max * 0.5 - all.min * 0.5;
    // Rounding the scale up puts a value on an edge in the bin that starts there.
    const double scale = half_range == 0 ? 0 : std::nextafter(static_cast<double>(bins) / half_range, DBL_MAX);
    const Binning binning{all.min * 0.5, scale, bins};
    for (const std::vector<uint64_t> &piece : map_pieces("binning", count, [&](uint64_t begin, uint64_t end) {
             return histogram_of_piece(ordered, binning, begin, end);
         })) {
        std::transform(piece.begin(), piece.end(), stats.histogram.begin(), stats.histogram.begin(), std::plus<>());
    }
    return stats;
}

} // namespace hldump::tool
