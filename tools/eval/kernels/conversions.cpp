// Casts and reinterprets to and from floats.
#include "eval/kernels/kernels.h"
#include "eval/kernels/real_math.h"
#include "eval/kernels/vector_math.h"

namespace hldump::tool::eval {
namespace {

// Returns whether all are below `exact` in magnitude.
HLDUMP_KERNEL bool small_integers_to_reals(Word *__restrict out, const Word *in, size_t count, double exact) {
    int64_t any_large = 0;
    for (size_t i = 0; i < count; i++) {
        const double value = small_to_real(in[i].integer);
        out[i].real = value;
        any_large |= std::abs(value) <= exact ? int64_t{0} : int64_t{-1};
    }
    return any_large == 0;
}

struct Truncation {
    bool all_fit, all_exact;
};

HLDUMP_KERNEL Truncation reals_to_small_integers(Word *__restrict least, Word *__restrict spread, const Word *value,
                                                 const Word *radius, size_t count, double lowest, double highest) {
    int64_t any_outside = 0, any_spread = 0;
    for (size_t i = 0; i < count; i++) {
        const double low = std::trunc(value[i].real - radius[i].real),
                     high = std::trunc(value[i].real + radius[i].real);
        any_outside |= (int64_t{low >= lowest} & int64_t{high <= highest}) ^ 1;
        const int64_t first = small_to_integer(lesser(greater(lowest, low), highest));
        const int64_t width = small_to_integer(lesser(greater(lowest, high), highest)) - first;
        least[i].integer = first;
        spread[i].integer = width;
        any_spread |= width;
    }
    return {any_outside == 0, any_spread == 0};
}

void settle_if_unusual(const Operation &operation, size_t lane) {
    const Cell cell = operation.out.cell(lane);
    if (!Rounding(operation).is_plain(real_of(cell.value, cell.spread, cell.extra))) {
        settle_real(operation, lane);
    }
}

void integer_to_real(const Operation &operation) {
    const Type from = operation.operand_node(0).type;
    const Precision precision = precision_of(operation.node.type);
    const Register &in = operation.in(0);
    Word *out = operation.start();
    const bool all_exact = bits_of(from) <= 32 && (operation.witness.mode != Mode::unwrapped || in.marks == nullptr) &&
                           small_integers_to_reals(out, in.plane(value_plane), operation.count, precision.integers);
    for (size_t i = 0; i < operation.count && !(all_exact && in.is_exact()); i++) {
        if (all_exact && in.plane(spread_plane)[i].integer == 0) {
            continue;
        }
        const IntegerRange range = integer_range(from, in.cell(i));
        const auto low = static_cast<double>(range.low), high = static_cast<double>(range.high);
        const double size = std::max(std::abs(low), std::abs(high));
        const double radius = (high - low) / 2 + (size < precision.integers ? 0 : precision.unit * size);
        operation.out.put(i, real_cell((low + high) / 2, radius, 0, operation.out.mark(i)), operation.count);
        settle_if_unusual(operation, i);
    }
}

Int128 truncated(double value) {
    constexpr double far = 0x1p100;
    return std::isnan(value) ? 0 : static_cast<Int128>(std::clamp(value, -far, far));
}

void real_to_integer(const Operation &operation) {
    const Type type = operation.node.type;
    const bool saturates = operation.node.op == Op::saturating_cast;
    const Register &in = operation.in(0);
    Word *out = operation.start();
    if (bits_of(type) <= 32) {
        const Truncation result = reals_to_small_integers(
            out, operation.out.fresh(spread_plane), in.plane(value_plane), in.plane(spread_plane), operation.count,
            static_cast<double>(lowest_of(type)), static_cast<double>(highest_of(type)));
        if (result.all_exact) {
            operation.out.planes[spread_plane] = nullptr;
        }
        if (result.all_fit || saturates) {
            return;
        }
    }
    // Halide makes a bool from the low bit of a uint8.
    const Type holder = type == Type::boolean && !saturates ? Type::u8 : type;
    for (size_t i = 0; i < operation.count; i++) {
        const Cell cell = in.cell(i);
        const Int128 low = truncated(cell.value.real - cell.spread.real);
        const Int128 high = truncated(cell.value.real + cell.spread.real);
        IntegerRange range{saturated_to(holder, low), saturated_to(holder, high)};
        Mark mark = operation.out.mark(i);
        if (!saturates && (range.low != low || range.high != high)) {
            const bool is_certain = high < range.low || low > range.high;
            mark = operation.raised(mark, i, is_certain ? Gravity::fault : Gravity::doubt, Cause::overflow);
        }
        if (holder != type) {
            range = range.low == range.high ? IntegerRange{range.low & 1, range.low & 1} : IntegerRange{0, 1};
        }
        operation.out.put(i, integer_cell(type, range, mark), operation.count);
    }
}

void real_to_real(const Operation &operation) {
    const Type from = operation.operand_node(0).type, type = operation.node.type;
    const Register &in = operation.in(0);
    if (from == type || bits_of(type) > bits_of(from)) {
        operation.out.copy(in, operation.count);
        return;
    }
    const Rounding rounding(operation);
    operation.start();
    for (size_t i = 0; i < operation.count; i++) {
        Cell cell = in.cell(i);
        const double size = std::abs(cell.value.real) + cell.spread.real;
        if (cell.spread.real != 0 || rounded_to(type, cell.value.real) != cell.value.real) {
            cell.spread.real += rounding.error(size, size);
        }
        operation.out.put(i, real_cell(cell.value.real, cell.spread.real, 0, cell.mark), operation.count);
        settle_if_unusual(operation, i);
    }
}

// The least and greatest bit patterns that a lane may have, if those between are all that it may have.
std::optional<std::pair<uint64_t, uint64_t>> patterns_of(const Node &node, const Cell &cell, Mode mode) {
    if (!is_real(node.type)) {
        const IntegerRange range = integer_range(node.type, cell);
        const uint64_t low = integer_scalar(node.type, range.low).bits,
                       high = integer_scalar(node.type, range.high).bits;
        const bool has_one_sign = (low ^ high) >> (bits_of(node.type) - 1) == 0;
        return has_one_sign && low <= high ? std::optional(std::pair(low, high)) : std::nullopt;
    }
    // A compiler need not keep the sign of a zero.
    const bool is_as_stored = mode == Mode::nominal || (!node.traits.computed && cell.spread.real == 0);
    if (std::abs(cell.value.real) <= cell.spread.real && !is_as_stored) {
        return std::nullopt;
    }
    const uint64_t a = round_to_float(node.type, cell.value.real - cell.spread.real).bits;
    const uint64_t b = cell.spread.real == 0 ? a : round_to_float(node.type, cell.value.real + cell.spread.real).bits;
    return std::pair(std::min(a, b), std::max(a, b));
}

void reinterpret_bits(const Operation &operation) {
    const Type type = operation.node.type;
    operation.start();
    for (size_t i = 0; i < operation.count; i++) {
        const auto patterns = patterns_of(operation.operand_node(0), operation.in(0).cell(i), operation.witness.mode);
        const Scalar first{type, patterns ? patterns->first : 0}, last{type, patterns ? patterns->second : 0};
        Mark mark = operation.out.mark(i);
        mark = patterns ? mark : operation.raised(mark, i, Gravity::unknown, Cause::wide_bound);
        if (!is_real(type)) {
            operation.out.put(i, integer_cell(type, {first.to_integer(), last.to_integer()}, mark), operation.count);
            continue;
        }
        if (std::isnan(first.to_double()) || std::isnan(last.to_double())) {
            mark = operation.raised(mark, i, first.bits == last.bits ? Gravity::fault : Gravity::unknown, Cause::nan);
        }
        // Halide's exp and its kin overflow by making the bits of an Inf.
        const bool overflows = std::isinf(last.to_double()) && operation.node.traits.varies;
        if (overflows) {
            mark = operation.raised(mark, i, first.bits == last.bits ? Gravity::fault : Gravity::unknown, Cause::inf);
        }
        const Cell low = real_cell(first.to_double(), 0, overflows ? precision_of(type).largest : 0, mark),
                   high = real_cell(last.to_double(), 0, 0, mark);
        operation.out.put(i, first.bits == last.bits ? low : either(type, low, high), operation.count);
    }
}

} // namespace

void convert(const Operation &operation) {
    if (operation.node.op == Op::reinterpret) {
        reinterpret_bits(operation);
    } else if (!is_real(operation.node.type)) {
        real_to_integer(operation);
    } else if (is_real(operation.operand_node(0).type)) {
        real_to_real(operation);
    } else {
        integer_to_real(operation);
    }
}

} // namespace hldump::tool::eval
