#include "analysis/block_sums.h"

#include <algorithm>
#include <cmath>

#include "analysis/lanes.h"

namespace hldump::tool {
namespace {

// A block is short enough that none of these sums overflows, or is rounded as a double.
template<typename T>
[[gnu::always_inline]] inline BlockSums sum_integers(const uint8_t *elements, size_t count) {
    const T centre = load_as<T>(elements);
    T min = centre, max = centre;
    uint16_t zeros = 0;
    int32_t sum = 0;
    // Split at bit 16, so that they stay in 32-bit lanes.
    uint32_t squares_high = 0, squares_low = 0;
    for (size_t i = 0; i < count; i++) {
        const T x = load_as<T>(elements + i * sizeof(T));
        min = std::min(min, x);
        max = std::max(max, x);
        zeros += x == 0;
        const auto distance = static_cast<uint32_t>(x - centre);
        sum += static_cast<int32_t>(distance);
        squares_high += distance * distance >> 16;
        squares_low += distance * distance & 0xffff;
    }
    const auto real = [](auto value) { return static_cast<double>(value); };
    return {real(centre), real(min), real(max), real(sum), 65536.0 * squares_high + squares_low, zeros};
}

[[gnu::always_inline]] inline BlockSums sum_floats(const uint8_t *elements, size_t count) {
    const double centre = load_as<float>(elements);
    Floats min = Floats{} + load_as<float>(elements), max = min;
    FloatFlags zeros = {};
    Reals sum[2] = {}, squares[2] = {};
    for (size_t i = 0; i < count; i += float_lanes) {
        Floats x;
        std::memcpy(&x, elements + i * sizeof(float), sizeof x);
        min = min < x ? min : x;
        max = max > x ? max : x;
        zeros -= x == 0;
        const Reals halves[2] = {{x[0], x[1], x[2], x[3]}, {x[4], x[5], x[6], x[7]}};
        for (size_t half = 0; half < 2; half++) {
            sum[half] += halves[half] - centre;
            squares[half] += (halves[half] - centre) * (halves[half] - centre);
        }
    }
    BlockSums sums{centre, centre, centre, 0, 0, 0};
    for (size_t lane = 0; lane < float_lanes; lane++) {
        sums.min = std::min<double>(sums.min, min[lane]);
        sums.max = std::max<double>(sums.max, max[lane]);
        sums.sum += sum[lane / lane_count][lane % lane_count];
        sums.squares += squares[lane / lane_count][lane % lane_count];
        sums.zeros += zeros[lane];
    }
    return sums;
}

} // namespace

HLDUMP_KERNEL BlockSums sum_reals(double *values, size_t count) {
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

HLDUMP_KERNEL std::optional<BlockSums> sum_narrow(Type type, const uint8_t *elements, size_t count) {
    switch (type) {
    case Type::u8:
        return sum_integers<uint8_t>(elements, count);
    case Type::i8:
        return sum_integers<int8_t>(elements, count);
    case Type::u16:
        return sum_integers<uint16_t>(elements, count);
    case Type::i16:
        return sum_integers<int16_t>(elements, count);
    case Type::f32:
        if (count % float_lanes == 0) {
            const BlockSums sums = sum_floats(elements, count);
            return std::isfinite(sums.squares) ? std::optional(sums) : std::nullopt;
        }
        return std::nullopt;
    default:
        return std::nullopt;
    }
}

} // namespace hldump::tool
