#include "analysis/compare.h"

#include <cfloat>
#include <cmath>

#include "analysis/lanes.h"
#include "analysis/parallel.h"
#include "reader/blocks.h"
#include "reader/error.h"

namespace hldump::tool {
namespace {

struct Pairs {
    alignas(lane_alignment) double a[block_size], b[block_size];
    alignas(lane_alignment) double delta[block_size], ulps[block_size];
    alignas(lane_alignment) int64_t differs[block_size];
};

// Floats of one sign are ordered as their bits are.
template<typename Bits>
[[gnu::always_inline]] inline Bits ulps_between(Bits a, Bits b) {
    constexpr Bits magnitude = std::numeric_limits<Bits>::max() >> 1;
    const Bits x = a & magnitude, y = b & magnitude;
    return (a ^ b) > magnitude ? x + y : std::max(x, y) - std::min(x, y);
}

template<typename Bits>
[[gnu::always_inline]] inline void count_ulps_of(const Block &block, double *__restrict ulps) {
    const uint8_t *a = block.a, *b = block.b;
    for (size_t i = 0, count = block.count; i < count; i++) {
        ulps[i] =
            static_cast<double>(ulps_between(load_as<Bits>(a + i * sizeof(Bits)), load_as<Bits>(b + i * sizeof(Bits))));
    }
}

HLDUMP_KERNEL void count_ulps(Type type_a, Type type_b, const Block &block, Pairs &pairs) {
    if (!is_float(type_a) || !is_float(type_b)) {
        std::fill_n(pairs.ulps, block.count, 0);
    } else if (type_a != type_b) {
        const Type coarse = type_a == Type::bf16 || size_of(type_a) < size_of(type_b) ? type_a : type_b;
        const size_t unused = 64 - 8 * size_of(coarse);
        for (size_t i = 0; i < block.count; i++) {
            const uint64_t a = round_to_float(coarse, pairs.a[i]).bits, b = round_to_float(coarse, pairs.b[i]).bits;
            pairs.ulps[i] = static_cast<double>(ulps_between(a << unused, b << unused) >> unused);
        }
    } else if (type_a == Type::f64) {
        count_ulps_of<uint64_t>(block, pairs.ulps);
    } else if (type_a == Type::f32) {
        count_ulps_of<uint32_t>(block, pairs.ulps);
    } else {
        count_ulps_of<uint16_t>(block, pairs.ulps);
    }
}

// Subtracts before rounding to a double. `real` is the value of `other` as one.
double exact_distance(Scalar integer, Scalar other, double real) {
    if (!is_float(other.type)) {
        return static_cast<double>(integer.to_integer() - other.to_integer());
    }
    if (!(std::abs(real) < 0x1p65)) {
        return real;
    }
    const double whole = std::trunc(real);
    return static_cast<double>(integer.to_integer() - static_cast<Int128>(whole)) - (real - whole);
}

HLDUMP_KERNEL void subtract(Type type_a, Type type_b, const Block &block, Pairs &pairs) {
    if (!is_wide_integer(type_a) && !is_wide_integer(type_b)) {
        for (size_t i = 0, count = block.count; i < count; i++) {
            pairs.delta[i] = pairs.a[i] - pairs.b[i];
        }
        return;
    }
    for (size_t i = 0; i < block.count; i++) {
        const Scalar a = Scalar::at(type_a, block.a + i * size_of(type_a));
        const Scalar b = Scalar::at(type_b, block.b + i * size_of(type_b));
        pairs.delta[i] = is_wide_integer(type_a) ? exact_distance(a, b, pairs.b[i]) : exact_distance(b, a, pairs.a[i]);
    }
}

// Fills in `differs`, and adds to `result`. `max_ulps` is negative where ULPs excuse nothing.
HLDUMP_KERNEL void judge(Pairs &pairs, size_t count, double atol, double rtol, double max_ulps, Comparison &result) {
    size_t padded = 0;
    for (double *values : {pairs.a, pairs.b, pairs.delta, pairs.ulps}) {
        padded = pad(values, count, lane_count, 0);
    }
    const Flags magnitude_bits = Flags{} + INT64_MAX;
    Reals max_absolute = {}, max_relative = {}, max_ulp = {}, squares = {};
    Flags differing = {}, differing_finite = {};
    for (size_t i = 0; i < padded; i += lane_count) {
        const Reals a = *reinterpret_cast<const Reals *>(pairs.a + i),
                    b = *reinterpret_cast<const Reals *>(pairs.b + i);
        const auto size_a = reinterpret_cast<Reals>(reinterpret_cast<Flags>(a) & magnitude_bits);
        const auto size_b = reinterpret_cast<Reals>(reinterpret_cast<Flags>(b) & magnitude_bits);
        const Flags finite = (size_a <= DBL_MAX) & (size_b <= DBL_MAX);
        const auto error =
            reinterpret_cast<Reals>(*reinterpret_cast<const Flags *>(pairs.delta + i) & magnitude_bits & finite);
        const auto ulps = reinterpret_cast<Reals>(*reinterpret_cast<const Flags *>(pairs.ulps + i) & finite);
        const Reals size = size_a > size_b ? size_a : size_b;
        const Reals relative = error / size;

        const Flags too_far = (error > atol + rtol * size) & (ulps > max_ulps);
        // NOLINTNEXTLINE(misc-redundant-expression): true of NaN alone
        const Flags differs = too_far | (~finite & (a != b) & ((a == a) | (b == b)));
        *reinterpret_cast<Flags *>(pairs.differs + i) = differs;
        differing -= differs;
        differing_finite -= too_far;
        max_absolute = error > max_absolute ? error : max_absolute;
        max_relative = relative > max_relative ? relative : max_relative;
        max_ulp = ulps > max_ulp ? ulps : max_ulp;
        squares += error * error;
    }
    for (size_t lane = 0; lane < lane_count; lane++) {
        result.differing += differing[lane];
        result.non_finite += differing[lane] - differing_finite[lane];
        result.max_absolute = std::max(result.max_absolute, max_absolute[lane]);
        result.max_relative = std::max(result.max_relative, max_relative[lane]);
        result.max_ulp = std::max(result.max_ulp, max_ulp[lane]);
        result.squared_error += squares[lane];
    }
}

void judge_block(Type type_a, Type type_b, const Block &block, const Tolerances &tolerances, Pairs &pairs,
                 Comparison &result) {
    const bool uses_ulps = tolerances.ulp != 0 && is_float(type_a) && is_float(type_b);
    widen(type_a, block.a, block.count, pairs.a);
    widen(type_b, block.b, block.count, pairs.b);
    subtract(type_a, type_b, block, pairs);
    count_ulps(type_a, type_b, block, pairs);
    judge(pairs, block.count, tolerances.atol, tolerances.rtol, uses_ulps ? static_cast<double>(tolerances.ulp) : -1,
          result);
}

Comparison compare_piece(const Box &box, const Values &a, const Values &b, const Tolerances &tolerances, uint64_t begin,
                         uint64_t end) {
    const Type type_a = a.array.type, type_b = b.array.type;
    Comparison result;
    for_each_block(box, a, &b, begin, end, [&](const Block &block) {
        result.compared += block.count;
        if (type_a == type_b && std::memcmp(block.a, block.b, block.count * size_of(type_a)) == 0) {
            return true;
        }
        Pairs pairs;
        judge_block(type_a, type_b, block, tolerances, pairs, result);
        if (result.differing != 0 && !result.first) {
            const Coord coord = coord_at(
                box, block.index + (std::find(pairs.differs, pairs.differs + block.count, -1) - pairs.differs));
            result.first = {coord, a.array.at(coord), b.array.at(coord)};
        }
        return true;
    });
    return result;
}

} // namespace

void Tolerances::validate() const {
    if (!(atol >= 0 && rtol >= 0 && std::isfinite(atol) && std::isfinite(rtol))) {
        fail("a tolerance must be a finite number, 0 or more");
    }
}

Comparison compare(const Values &a, const Values &b, const Tolerances &tolerances) {
    const Box box = intersection(a.array.box, b.array.box);
    Comparison all;
    for (const Comparison &piece : map_pieces("comparing", count_of(box), [&](uint64_t begin, uint64_t end) {
             return compare_piece(box, a, b, tolerances, begin, end);
         })) {
        all.compared += piece.compared;
        all.differing += piece.differing;
        all.non_finite += piece.non_finite;
        all.first = all.first ? all.first : piece.first;
        all.max_absolute = std::max(all.max_absolute, piece.max_absolute);
        all.max_relative = std::max(all.max_relative, piece.max_relative);
        all.max_ulp = std::max(all.max_ulp, piece.max_ulp);
        all.squared_error += piece.squared_error;
    }
    return all;
}

void compare_each(Type type_a, Type type_b, const Block &block, const Tolerances &tolerances, double *errors,
                  bool *differs) {
    Pairs pairs;
    Comparison unused;
    judge_block(type_a, type_b, block, tolerances, pairs, unused);
    for (size_t i = 0; i < block.count; i++) {
        errors[i] = std::abs(pairs.delta[i]);
        differs[i] = pairs.differs[i] != 0;
    }
}

} // namespace hldump::tool
