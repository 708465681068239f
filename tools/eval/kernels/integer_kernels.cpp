// The quick cases of integer operations: coordinates, and lanes of up to 32 bits.
#include "eval/kernels/kernels.h"
#include "eval/kernels/vector_math.h"

namespace hldump::tool::eval {
namespace {

// Tells which lanes do not fit the type by the bits that are set in the result.
template<typename Function>
HLDUMP_WIDE_KERNEL uint64_t map_integers(Word *__restrict out, const Word *a, const Word *b, size_t count,
                                         uint64_t lowest, Function function) {
    uint64_t offsets = 0;
    for (size_t i = 0; i < count; i++) {
        const auto result = static_cast<uint64_t>(function(a[i].integer, b[i].integer));
        out[i].integer = static_cast<int64_t>(result);
        offsets |= result - lowest;
    }
    return offsets;
}

HLDUMP_KERNEL void wrap_each(Word *values, size_t count, uint64_t lowest, uint64_t mask) {
    for (size_t i = 0; i < count; i++) {
        values[i].integer = static_cast<int64_t>(((static_cast<uint64_t>(values[i].integer) - lowest) & mask) + lowest);
    }
}

[[gnu::always_inline]] inline int64_t small_quotient(int64_t a, int64_t b) {
    const double divisor = small_to_real(b);
    const double quotient = std::floor(small_to_real(a) / std::abs(divisor));
    return small_to_integer(divisor > 0 ? quotient : divisor < 0 ? -quotient : 0);
}

// Adding the bias makes a logical shift do, which AVX2 has.
[[gnu::always_inline]] inline int64_t small_shifted_right(int64_t a, int64_t amount) {
    constexpr uint64_t bias = uint64_t{1} << 40;
    return static_cast<int64_t>(((static_cast<uint64_t>(a) + bias) >> amount) - (bias >> amount));
}

enum class Mapped { all_fit, some_overflow, no_quick_form };

// Writes results that are yet to be fitted to their type.
Mapped map_small(const Operation &operation, const Word *left, const Word *right, Word *out) {
    const Node &node = operation.node;
    const Register &second = operation.in(node.operands.size() > 1 ? 1 : 0);
    const auto lowest = static_cast<int64_t>(lowest_of(node.type)),
               highest = static_cast<int64_t>(highest_of(node.type));
    const auto map = [&](auto function) {
        const uint64_t offsets = map_integers(out, left, right, operation.count, lowest, function);
        return offsets >> bits_of(node.type) == 0 ? Mapped::all_fit : Mapped::some_overflow;
    };
    const auto saturated = [=](int64_t value) { return std::min(std::max(value, lowest), highest); };
    const int64_t fixed = second.is_ramp() && second.step == 0 ? second.base : -1;
    const bool is_shift = fixed >= 0 && fixed < bits_of(node.type);
    const bool is_power_of_two = fixed > 0 && (fixed & (fixed - 1)) == 0;
    using I = int64_t;
    switch (node.op) {
    case Op::add:
        return map([](I a, I b) { return a + b; });
    case Op::sub:
        return map([](I a, I b) { return a - b; });
    case Op::mul:
        if (node.type == Type::u32) {
            return map([](I a, I b) { return uint64_t{static_cast<uint32_t>(a)} * static_cast<uint32_t>(b); });
        }
        return map([](I a, I b) { return I{static_cast<int32_t>(a)} * static_cast<int32_t>(b); });
    case Op::div:
        if (is_power_of_two) {
            return map([shift = I{__builtin_ctzll(fixed)}](I a, I) { return small_shifted_right(a, shift); });
        }
        return map([](I a, I b) { return small_quotient(a, b); });
    case Op::mod:
        if (is_power_of_two) {
            return map([=](I a, I) { return a & (fixed - 1); });
        }
        return map([](I a, I b) { return b == 0 ? 0 : a - b * small_quotient(a, b); });
    case Op::min:
        return map([](I a, I b) { return std::min(a, b); });
    case Op::max:
        return map([](I a, I b) { return std::max(a, b); });
    case Op::abs:
        return map([](I a, I) { return a < 0 ? -a : a; });
    case Op::absd:
        return map([](I a, I b) { return a < b ? b - a : a - b; });
    case Op::eq:
        return map([](I a, I b) { return I{a == b}; });
    case Op::ne:
        return map([](I a, I b) { return I{a != b}; });
    case Op::lt:
        return map([](I a, I b) { return I{a < b}; });
    case Op::le:
        return map([](I a, I b) { return I{a <= b}; });
    case Op::logical_and:
    case Op::bitwise_and:
        return map([](I a, I b) { return a & b; });
    case Op::logical_or:
    case Op::bitwise_or:
        return map([](I a, I b) { return a | b; });
    case Op::bitwise_xor:
        return map([](I a, I b) { return a ^ b; });
    case Op::logical_not:
    case Op::bitwise_not:
        return map([=](I a, I) { return lowest + highest - a; });
    case Op::cast:
        return map([](I a, I) { return a; });
    case Op::saturating_cast:
        return map([=](I a, I) { return saturated(a); });
    case Op::saturating_add:
        return map([=](I a, I b) { return saturated(a + b); });
    case Op::saturating_sub:
        return map([=](I a, I b) { return saturated(a - b); });
    case Op::halving_add:
    case Op::rounding_halving_add:
        return map([half = I{node.op != Op::halving_add}](I a, I b) { return small_shifted_right(a + b + half, 1); });
    case Op::shift_left:
        return is_shift ? map([=](I a, I) { return static_cast<uint64_t>(a) << fixed; }) : Mapped::no_quick_form;
    case Op::shift_right:
    case Op::rounding_shift_right:
        if (is_shift) {
            const I half = node.op == Op::shift_right ? 0 : I{1} << fixed >> 1;
            return map([=](I a, I) { return small_shifted_right(a + half, fixed); });
        }
        return Mapped::no_quick_form;
    default:
        return Mapped::no_quick_form;
    }
}

struct Ramp {
    int64_t base, step;
};

// The ramp that gives the operation's result in every lane, if there is one.
std::optional<Ramp> ramp_result(const Node &node, const Lanes &a, const Lanes &b, int64_t last) {
    // The operands are straight lines, so their ends tell how they compare throughout.
    const int64_t first_gap = a.base - b.base, last_gap = first_gap + (a.step - b.step) * last;
    const int64_t least = std::min(first_gap, last_gap), greatest = std::max(first_gap, last_gap);
    const auto condition = [](bool always, bool never) {
        return always || never ? std::optional(Ramp{always ? 1 : 0, 0}) : std::nullopt;
    };
    switch (node.op) {
    case Op::add:
        return Ramp{a.base + b.base, a.step + b.step};
    case Op::sub:
        return Ramp{first_gap, a.step - b.step};
    case Op::mul:
        if (a.step == 0 || b.step == 0) {
            return Ramp{a.base * b.base, a.base * b.step + a.step * b.base};
        }
        return std::nullopt;
    case Op::div:
        if (b.step == 0 && b.base > 0 && (a.step == 0 || a.step % b.base == 0)) {
            return Ramp{static_cast<int64_t>(euclidean_quotient(a.base, b.base)), a.step / b.base};
        }
        return std::nullopt;
    case Op::min:
    case Op::max:
        if (greatest <= 0 || least >= 0) {
            const Lanes &chosen = (greatest <= 0) == (node.op == Op::min) ? a : b;
            return Ramp{chosen.base, chosen.step};
        }
        return std::nullopt;
    case Op::lt:
        return condition(greatest < 0, least >= 0);
    case Op::le:
        return condition(greatest <= 0, least > 0);
    default:
        return std::nullopt;
    }
}

bool is_coordinate(int64_t base, int64_t step, int64_t last) {
    const auto is_small = [](int64_t value) { return value == static_cast<int32_t>(value); };
    return is_small(base) && is_small(step) && is_small(base + step * last);
}

bool is_coordinate(const Lanes &lanes, int64_t last) {
    return lanes.is_ramp() && is_coordinate(lanes.base, lanes.step, last);
}

// Whether each result lies between those that the ends of its operands' ranges give.
bool is_bounded_by_ends(const Operation &operation) {
    switch (operation.node.op) {
    case Op::add:
    case Op::sub:
    case Op::mul:
    case Op::min:
    case Op::max:
    case Op::lt:
    case Op::le:
    case Op::cast:
    case Op::saturating_cast:
        return true;
    case Op::div:
    case Op::shift_left:
    case Op::shift_right:
        return operation.in(1).is_exact();
    default:
        return false;
    }
}

HLDUMP_KERNEL void include_results(Word *__restrict least, Word *__restrict spread, const Word *results, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const int64_t first = least[i].integer, last = first + spread[i].integer, result = results[i].integer;
        least[i].integer = std::min(first, result);
        spread[i].integer = std::max(last, result) - std::min(first, result);
    }
}

// Widens `out`, which holds the results of the operands' least values. False if one may not fit.
bool map_ranges(const Operation &operation, Word *out) {
    const size_t count = operation.count, operands = operation.node.operands.size();
    Word ends[2][max_lanes], results[max_lanes];
    for (size_t i = 0; i < operands; i++) {
        map_integers(ends[i], operation.in(i).plane(value_plane), operation.in(i).plane(spread_plane), count, 0,
                     std::plus<>());
    }
    Word *spread = operation.out.editable(spread_plane, count);
    for (size_t corner = 1; corner < size_t{1} << operands; corner++) {
        const bool moves_a = (corner & 1) != 0, moves_b = (corner & 2) != 0;
        if ((moves_a && operation.in(0).is_exact()) || (moves_b && operation.in(1).is_exact())) {
            continue;
        }
        const Mapped mapped = map_small(operation, moves_a ? ends[0] : operation.in(0).plane(value_plane),
                                        moves_b ? ends[1] : operation.in(operands - 1).plane(value_plane), results);
        if (mapped != Mapped::all_fit) {
            return false;
        }
        include_results(out, spread, results, count);
    }
    if (std::all_of(spread, spread + count, [](Word width) { return width.integer == 0; })) {
        operation.out.planes[spread_plane] = nullptr;
    }
    return true;
}

// The quick forms rely on this of an operand that has left its type's range.
bool has_small_operands(const Operation &operation) {
    Word ignored[max_lanes];
    const auto is_small = [&](const Register *operand) {
        const Word *values = operand->plane(value_plane);
        const auto same = [](int64_t value, int64_t) { return value; };
        return operand->planes[extra_plane] == nullptr &&
               map_integers(ignored, values, values, operation.count, INT32_MIN, same) >> 32 == 0;
    };
    return (operation.node.op != Op::mul || operation.node.type != Type::u32) &&
           std::all_of(operation.operands, operation.operands + operation.node.operands.size(), is_small);
}

// As integer_lane does. Returns whether any lane has a mark.
HLDUMP_WIDE_KERNEL bool mark_wraps(Mark *__restrict marks, const Word *values, size_t count, Type type, bool can_cancel,
                                   Mark event) {
    const auto lowest = static_cast<uint64_t>(lowest_of(type));
    const uint64_t bits = bits_of(type);
    Mark any = 0;
    for (size_t i = 0; i < count; i++) {
        const bool is_outside = (static_cast<uint64_t>(values[i].integer) - lowest) >> bits != 0;
        const Mark before = marks[i], cancelled = is_outside ? before : 0;
        const Mark carried = can_cancel ? cancelled : with_gravity(before, Gravity::wrapped);
        const Mark born = is_outside ? event : 0;
        const Mark after = before == 0 ? born : gravity_of(before) == Gravity::wrapping ? carried : before;
        marks[i] = after;
        any |= after;
    }
    return any != 0;
}

// For exact results that are yet to be fitted to their type. False if they need a closer look.
bool settle_wraps(const Operation &operation, Word *values, bool overflows) {
    const Type type = operation.node.type;
    Witness &witness = operation.witness;
    const bool is_unwrapped = witness.mode == Mode::unwrapped, follows = overflows && operation.follows_wraps();
    // A product of two uint32 may not fit a word.
    if ((overflows && must_not_overflow(type)) ||
        (follows && (witness.wants_scenes || (type == Type::u32 && operation.node.op == Op::mul)))) {
        return false;
    }
    if (overflows && !follows) {
        wrap_each(values, operation.count, static_cast<uint64_t>(lowest_of(type)), (uint64_t{1} << bits_of(type)) - 1);
    }
    witness.saw_wrap |= is_unwrapped ? follows : overflows;
    if (follows || (is_unwrapped && operation.out.marks != nullptr)) {
        const Mark event = follows ? witness.mark(0, Gravity::wrapping, Cause::wrap) : 0;
        Mark *marks = operation.out.editable_marks(operation.count);
        operation.out.marks =
            mark_wraps(marks, values, operation.count, type, is_modular(operation), event) ? marks : nullptr;
    }
    return true;
}

} // namespace

bool apply_to_ramps(const Node &node, Register *const *operands, Register &out, size_t count) {
    const auto last = static_cast<int64_t>(count) - 1;
    // Only int32 has ramps with a step, but a uniform uint64 would compare wrongly.
    const bool is_test = node.type == Type::boolean && (node.op == Op::lt || node.op == Op::le);
    if (node.operands.size() != 2 || !is_coordinate(*operands[0], last) || !is_coordinate(*operands[1], last) ||
        (node.type != Type::i32 && !(is_test && (operands[0]->step | operands[1]->step) != 0))) {
        return false;
    }
    const std::optional<Ramp> result = ramp_result(node, *operands[0], *operands[1], last);
    if (!result || !is_coordinate(result->base, result->step, last)) {
        return false;
    }
    out.set_ramp(result->base, result->step);
    return true;
}

void apply_to_integers(const Operation &operation) {
    const Node &node = operation.node;
    const size_t count = operation.count;
    Word *out = operation.start();
    bool is_small = bits_of(node.type) <= 32, is_exact = true;
    for (size_t i = 0; i < node.operands.size(); i++) {
        is_small &= bits_of(operation.operand_node(i).type) <= 32;
        is_exact &= operation.in(i).is_exact();
    }
    if (operation.witness.mode == Mode::unwrapped && operation.out.marks != nullptr) {
        is_small &= is_exact && has_small_operands(operation);
    }
    const Register &a = operation.in(0), &b = operation.in(node.operands.size() > 1 ? 1 : 0);
    const Mapped mapped =
        is_small ? map_small(operation, a.plane(value_plane), b.plane(value_plane), out) : Mapped::no_quick_form;
    const bool overflows = mapped == Mapped::some_overflow;
    if (mapped != Mapped::no_quick_form && is_exact && settle_wraps(operation, out, overflows)) {
        return;
    }
    if (mapped == Mapped::all_fit && is_bounded_by_ends(operation) && map_ranges(operation, out)) {
        return;
    }
    const Word *spread_a = a.plane(spread_plane), *spread_b = b.plane(spread_plane);
    for (size_t i = 0; i < count; i++) {
        if (mapped == Mapped::no_quick_form || (spread_a[i].integer | spread_b[i].integer) != 0 ||
            (overflows && (!fits(node.type, out[i].integer) || operation.out.mark(i) != 0))) {
            operation.out.put(i, integer_lane(operation, i), count);
        }
    }
}

} // namespace hldump::tool::eval
