#include "analysis/histogram.h"

#include <cmath>
#include <limits>
#include <numeric>

#include "analysis/lanes.h"
#include "analysis/parallel.h"
#include "reader/blocks.h"

namespace hldump::tool {
namespace {

// Works in halves, since max - min may overflow.
template<typename Real>
struct Binning {
    Real half_min, scale;
    int32_t bins;

    Binning(double min, double max, size_t count) : half_min(min * 0.5), scale(0), bins(static_cast<int32_t>(count)) {
        if (const double half_range = max * 0.5 - min * 0.5; half_range != 0) {
            // Rounding up puts a value on an edge in the bin that starts there.
            scale = std::nextafter(static_cast<Real>(bins / half_range), std::numeric_limits<Real>::max());
        }
    }

    // Gives `bins` for NaN and Inf.
    template<typename T>
    [[gnu::always_inline]] int32_t bin_of(T value) const {
        const Real place = (static_cast<Real>(value) * Real{0.5} - half_min) * scale;
        if constexpr (std::is_floating_point_v<T>) {
            const bool finite = std::abs(value) <= std::numeric_limits<T>::max();
            return std::min(static_cast<int32_t>(finite ? place : 0), bins - 1) + (finite ? 0 : bins);
        }
        return std::min(static_cast<int32_t>(place), bins - 1);
    }
};

template<typename T, typename Real>
[[gnu::always_inline]] inline void find_bins_of(Binning<Real> binning, const void *__restrict elements, size_t count,
                                                uint8_t *__restrict found) {
    for (size_t i = 0; i < count; i++) {
        found[i] =
            static_cast<uint8_t>(binning.bin_of(load_as<T>(static_cast<const uint8_t *>(elements) + i * sizeof(T))));
    }
}

// Types that a float holds exactly are binned as floats, twice as many at a time.
HLDUMP_KERNEL void find_bins(Type type, const Block &block, const Binning<float> &narrow, const Binning<double> &wide,
                             uint8_t *found) {
    constexpr double largest_narrow_scale = 1e30;
    switch (wide.scale < largest_narrow_scale ? type : Type::f64) {
    case Type::u8:
        return find_bins_of<uint8_t>(narrow, block.a, block.count, found);
    case Type::i8:
        return find_bins_of<int8_t>(narrow, block.a, block.count, found);
    case Type::u16:
        return find_bins_of<uint16_t>(narrow, block.a, block.count, found);
    case Type::i16:
        return find_bins_of<int16_t>(narrow, block.a, block.count, found);
    case Type::f32:
        return find_bins_of<float>(narrow, block.a, block.count, found);
    default:
        alignas(lane_alignment) double reals[block_size];
        widen(type, block.a, block.count, reals);
        return find_bins_of<double>(wide, reals, block.count, found);
    }
}

// For a few bins, a vector pass for each is faster than one scalar pass for all.
constexpr size_t few_bins = 32;
// As many as leave each byte's tally below 256.
constexpr size_t tally_batch = 255 * 32;

HLDUMP_KERNEL void tally(uint8_t *found, size_t count, std::vector<uint64_t> &histogram) {
    using Tallies = uint8_t __attribute__((vector_size(32), may_alias));
    const size_t vectors = (count + sizeof(Tallies) - 1) / sizeof(Tallies);
    std::fill(found + count, found + vectors * sizeof(Tallies), few_bins);
    constexpr size_t ways = 4;
    for (size_t first = 0; first < histogram.size(); first += ways) {
        Tallies tallies[ways] = {};
        for (size_t i = 0; i < vectors; i++) {
            const Tallies bins = reinterpret_cast<const Tallies *>(found)[i];
            for (size_t way = 0; way < ways; way++) {
                tallies[way] -= reinterpret_cast<Tallies>(bins == static_cast<uint8_t>(first + way));
            }
        }
        uint8_t lanes[ways][sizeof(Tallies)];
        std::memcpy(lanes, tallies, sizeof lanes);
        for (size_t way = 0; way < ways && first + way < histogram.size(); way++) {
            histogram[first + way] += std::accumulate(std::begin(lanes[way]), std::end(lanes[way]), uint16_t{0});
        }
    }
}

std::vector<uint64_t> count_few_bins(const Values &values, double min, double max, size_t bins, uint64_t begin,
                                     uint64_t end) {
    const Binning<float> narrow(min, max, bins);
    const Binning<double> wide(min, max, bins);
    std::vector<uint64_t> histogram(bins);
    alignas(lane_alignment) uint8_t found[tally_batch];
    size_t waiting = 0;
    for_each_block(values.array.box, values, nullptr, begin, end, [&](const Block &block) {
        if (waiting + block.count > tally_batch) {
            tally(found, waiting, histogram);
            waiting = 0;
        }
        find_bins(values.array.type, block, narrow, wide, found + waiting);
        waiting += block.count;
        return true;
    });
    tally(found, waiting, histogram);
    return histogram;
}

std::vector<uint64_t> count_many_bins(const Values &values, double min, double max, size_t bins, uint64_t begin,
                                      uint64_t end) {
    const Binning<double> binning(min, max, bins);
    std::vector<uint64_t> histogram(bins + 1);
    for_each_block(values.array.box, values, nullptr, begin, end, [&](const Block &block) {
        double reals[block_size];
        widen(values.array.type, block.a, block.count, reals);
        std::for_each(reals, reals + block.count, [&](double value) { histogram[binning.bin_of(value)]++; });
        return true;
    });
    histogram.pop_back();
    return histogram;
}

} // namespace

std::vector<uint64_t> count_bins(const Values &values, double min, double max, size_t bins) {
    std::vector<uint64_t> histogram(bins);
    const auto count_piece = [&](uint64_t begin, uint64_t end) {
        return (bins > few_bins ? count_many_bins : count_few_bins)(values, min, max, bins, begin, end);
    };
    for (const std::vector<uint64_t> &piece :
         map_pieces("binning", bins == 0 ? 0 : count_of(values.array.box), count_piece)) {
        std::transform(piece.begin(), piece.end(), histogram.begin(), histogram.begin(), std::plus<>());
    }
    return histogram;
}

} // namespace hldump::tool
