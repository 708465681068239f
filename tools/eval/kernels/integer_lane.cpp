// The general case of an integer operation: one lane, whose operands may be ranges.
#include "eval/kernels/kernels.h"

namespace hldump::tool::eval {
namespace {

using Operands = std::array<IntegerRange, max_integer_operands>;

struct IntegerOperation {
    Op op;
    const OnIntegers &facts;
    Type type;
    Type operand_types[max_integer_operands];
};

// The results for some of the operands' values.
class Outcomes {
public:
    Outcomes(const IntegerOperation &function, bool wraps) : function_(function), wraps_(wraps) {
    }

    void add(Int128 a, Int128 b, Int128 c) {
        const std::optional<Int128> result =
            function_.facts.value({a, b, c, function_.type, function_.operand_types[2]});
        is_undefined |= !result;
        add(result.value_or(0));
    }

    void add(Int128 result) {
        (fits(function_.type, result) ? some_fit : some_overflow) = true;
        result = wraps_ ? wrapped_to(function_.type, result) : result;
        range = range.low > range.high ? IntegerRange{result, result}
                                       : IntegerRange{std::min(range.low, result), std::max(range.high, result)};
    }

    void add_whole_type() {
        add(lowest_of(function_.type));
        add(highest_of(function_.type));
    }

    IntegerRange range{1, 0};
    bool some_fit = false, some_overflow = false, is_undefined = false;

private:
    const IntegerOperation &function_;
    bool wraps_;
};

UInt128 width_of(const IntegerRange &range) {
    return static_cast<UInt128>(range.high) - static_cast<UInt128>(range.low);
}

bool holds(const IntegerRange &range, Int128 value) {
    return range.low <= value && value <= range.high;
}

// Whether the mask treats alike all the bits that vary within the range.
bool keeps_order(Op op, const IntegerRange &range, const IntegerRange &mask) {
    auto varying = static_cast<UInt128>(range.low ^ range.high);
    for (int shift = 1; shift < 128; shift *= 2) {
        varying |= varying >> shift;
    }
    const UInt128 masked = static_cast<UInt128>(mask.low) & varying;
    return width_of(mask) == 0 && (masked == 0 || (op == Op::bitwise_and && masked == varying));
}

// Whether the least and greatest results come from the operands' own extremes.
bool is_monotone(const IntegerOperation &function, const Operands &operands) {
    const IntegerRange &a = operands[0], &b = operands[1];
    using Extremes = OnIntegers::Extremes;
    switch (function.facts.extremes) {
    case Extremes::ends:
        return true;
    case Extremes::ends_unless_divisor_spans_0:
        return !holds(b, 0);
    case Extremes::ends_within_a_period:
        return width_of(b) == 0 && euclidean_quotient(a.low, b.low) == euclidean_quotient(a.high, b.low);
    case Extremes::ends_unless_operands_meet:
        return a.high < b.low || b.high < a.low;
    case Extremes::ends_if_mask_is_even:
        return keeps_order(function.op, a, b) || keeps_order(function.op, b, a);
    case Extremes::ends_unless_sign_changes:
        return fits(function.type, a.low) == fits(function.type, a.high);
    case Extremes::anywhere:
        break;
    }
    return false;
}

Outcomes outcomes_of(const IntegerOperation &function, const Operands &operands, bool wraps) {
    constexpr UInt128 max_tried = 64;
    const auto &[a, b, c] = operands;
    UInt128 combinations = 1;
    for (const IntegerRange &range : operands) {
        combinations *= std::min(width_of(range), max_tried) + 1;
    }
    Outcomes outcomes(function, wraps);
    if (combinations <= max_tried) {
        for (UInt128 i = 0; i <= width_of(a); i++) {
            for (UInt128 j = 0; j <= width_of(b); j++) {
                for (UInt128 k = 0; k <= width_of(c); k++) {
                    outcomes.add(static_cast<Int128>(a.low + i), static_cast<Int128>(b.low + j),
                                 static_cast<Int128>(c.low + k));
                }
            }
        }
        return outcomes;
    }
    for (int corner = 0; corner < 8; corner++) {
        outcomes.add((corner & 1) != 0 ? a.high : a.low, (corner & 2) != 0 ? b.high : b.low,
                     (corner & 4) != 0 ? c.high : c.low);
    }
    const bool monotone = is_monotone(function, operands);
    if (!monotone && (function.op == Op::abs || function.op == Op::absd)) {
        outcomes.add(0);
    } else if (!monotone && function.op == Op::mod && b.low > 0) {
        outcomes.add(0);
        outcomes.add(b.high - 1);
    } else if (!monotone || outcomes.some_overflow) {
        outcomes.add_whole_type();
    }
    return outcomes;
}

using Overflow = OnIntegers::Overflow;

} // namespace

bool is_modular(const Operation &operation) {
    const Overflow overflow = facts_of(operation.node.op).integers.overflow;
    return (overflow == Overflow::cancels || overflow == Overflow::cancels_or_fault) &&
           bits_of(operation.node.type) <= bits_of(operation.operand_node(0).type);
}

Cell integer_lane(const Operation &operation, size_t lane) {
    const Node &node = operation.node;
    IntegerOperation function{node.op, facts_of(node.op).integers, node.type, {}};
    Operands operands{};
    for (size_t i = 0; i < node.operands.size(); i++) {
        function.operand_types[i] = operation.operand_node(i).type;
        operands[i] = integer_range(function.operand_types[i], operation.in(i).cell(lane));
    }
    const bool overflow_is_a_fault =
        must_not_overflow(node.type) &&
        (function.facts.overflow == Overflow::cancels_or_fault || function.facts.overflow == Overflow::stays_or_fault);
    const bool wraps = overflow_is_a_fault || !operation.follows_wraps();
    const Outcomes outcomes = outcomes_of(function, operands, wraps);

    Mark mark = operation.out.mark(lane);
    if (gravity_of(mark) == Gravity::wrapping && !is_modular(operation)) {
        mark = with_gravity(mark, Gravity::wrapped);
    } else if (gravity_of(mark) == Gravity::wrapping && (wraps || !outcomes.some_overflow)) {
        mark = 0;
    }
    if (outcomes.is_undefined) {
        mark = operation.raised(mark, lane, Gravity::unknown, Cause::undefined_operation);
    } else if (outcomes.some_overflow && !wraps) {
        operation.witness.saw_wrap = true;
        mark = operation.raised(mark, lane, Gravity::wrapping, Cause::wrap);
    } else if (outcomes.some_overflow && overflow_is_a_fault) {
        mark = operation.raised(mark, lane, outcomes.some_fit ? Gravity::doubt : Gravity::fault, Cause::overflow);
    } else if (outcomes.some_overflow) {
        operation.witness.saw_wrap |= operation.witness.mode != Mode::unwrapped;
        // People shift and cast into the sign bit on purpose, but the simplifier may assume they do not.
        if (must_not_overflow(node.type)) {
            mark = operation.raised(mark, lane, Gravity::excuse, Cause::overflow);
        }
    }
    return integer_cell(node.type, outcomes.range, mark);
}

} // namespace hldump::tool::eval
