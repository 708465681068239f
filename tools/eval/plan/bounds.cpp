#include "eval/plan/bounds.h"

#include "core/blocks.h"

namespace hldump::tool::eval {
namespace {

Range range_of(Type type) {
    return is_real(type) ? Range{} : Range{static_cast<double>(lowest_of(type)), static_cast<double>(highest_of(type))};
}

Range hull(Range a, Range b) {
    return {std::min(a.low, b.low), std::max(a.high, b.high)};
}

template<typename Function>
Range over_corners(Range a, Range b, const Function &function) {
    Range range{INFINITY, -INFINITY};
    for (const double value :
         {function(a.low, b.low), function(a.low, b.high), function(a.high, b.low), function(a.high, b.high)}) {
        range = std::isnan(value) ? Range{} : hull(range, {value, value});
    }
    return range;
}

Range range_of_division(const Node &node, Range a, Range b) {
    const double size = std::max(-a.low, a.high);
    if (b.low <= 0 && b.high >= 0) {
        return is_real(node.type) ? Range{} : Range{a.low >= 0 && b.low >= 0 ? 0 : -size, size};
    }
    return over_corners(a, b, [&](double x, double y) {
        return is_real(node.type)   ? x / y
               : node.op != Op::div ? std::trunc(x / y)
               : y > 0              ? std::floor(x / y)
                                    : std::ceil(x / y);
    });
}

Range range_of_remainder(Range a, Range b) {
    if (b.low == b.high && b.low > 0 && std::floor(a.low / b.low) == std::floor(a.high / b.low)) {
        const double whole = std::floor(a.low / b.low) * b.low;
        return {a.low - whole, a.high - whole};
    }
    return {0, std::max({-b.low, b.high, 1.0}) - 1};
}

// For the others of one operand. It may be too tight for one that has a peak, but a bound is only advice.
Range range_by_meaning(const Node &node, Range a) {
    const OpFacts &facts = facts_of(node.op);
    if (node.operands.size() != 1) {
        return {};
    }
    if (facts.floats.estimate == of_wave) {
        return {-1, 1};
    }
    if (facts.integers.extremes == OnIntegers::Extremes::anywhere && facts.integers.value != nullptr) {
        return {0, static_cast<double>(bits_of(node.type))}; // a count of bits
    }
    const bool is_curve = facts.floats.kernel == Kernel::whole || facts.floats.kernel == Kernel::function;
    return is_curve ? over_corners(a, a, facts.floats.value) : Range{};
}

// Before it is fitted to the node's type.
Range range_of_operation(const Node &node, const std::vector<Range> &ranges) {
    const auto operand = [&](size_t i) { return i < node.operands.size() ? ranges[node.operands[i]] : Range{}; };
    const Range a = operand(0), b = operand(1);
    const auto rising = [&](double (*function)(double)) { return Range{function(a.low), function(a.high)}; };
    switch (node.op) {
    case Op::add:
    case Op::saturating_add:
        return {a.low + b.low, a.high + b.high};
    case Op::sub:
    case Op::saturating_sub:
        return {a.low - b.high, a.high - b.low};
    case Op::mul:
        return over_corners(a, b, std::multiplies<>());
    case Op::div:
    case Op::div_round_to_zero:
        return range_of_division(node, a, b);
    case Op::mod:
        return range_of_remainder(a, b);
    case Op::min:
        return {std::min(a.low, b.low), std::min(a.high, b.high)};
    case Op::max:
        return {std::max(a.low, b.low), std::max(a.high, b.high)};
    case Op::promise:
        return {std::min(std::max(a.low, b.low), operand(2).high), std::min(std::max(a.high, b.low), operand(2).high)};
    case Op::abs:
        return {std::max({a.low, -a.high, 0.0}), std::max(-a.low, a.high)};
    case Op::absd:
        return {std::max({a.low - b.high, b.low - a.high, 0.0}), std::max(b.high - a.low, a.high - b.low)};
    case Op::lt:
        return {a.high < b.low ? 1.0 : 0.0, a.low < b.high ? 1.0 : 0.0};
    case Op::le:
        return {a.high <= b.low ? 1.0 : 0.0, a.low <= b.high ? 1.0 : 0.0};
    case Op::select:
        return a.low == a.high ? operand(a.low != 0 ? 1 : 2) : hull(b, operand(2));
    case Op::mux: {
        Range range = b;
        for (size_t i = 2; i < node.operands.size(); i++) {
            range = hull(range, operand(i));
        }
        return range;
    }
    case Op::lerp:
    case Op::halving_add:
    case Op::rounding_halving_add:
        return hull(a, b);
    case Op::cast:
    case Op::saturating_cast:
        return is_real(node.type) ? a : rising(std::trunc);
    case Op::shift_left:
    case Op::shift_right:
        return over_corners(
            a, b, [&](double x, double y) { return std::floor(x * std::exp2(node.op == Op::shift_left ? y : -y)); });
    case Op::bitwise_and:
        return a.low < 0 && b.low < 0 ? Range{}
                                      : Range{0, std::min(a.low < 0 ? b.high : a.high, b.low < 0 ? a.high : b.high)};
    case Op::bitwise_or:
    case Op::bitwise_xor:
        return a.low < 0 || b.low < 0 ? Range{}
                                      : Range{0, std::exp2(std::ceil(std::log2(std::max(a.high, b.high) + 1))) - 1};
    case Op::sqrt:
        return {std::sqrt(std::max(a.low, 0.0)), std::sqrt(a.high)};
    default:
        return range_by_meaning(node, a);
    }
}

class Inference {
public:
    explicit Inference(const Run &run) : run_(run) {
    }

    // Of the nodes that `wanted` marks.
    std::vector<Range> ranges_of(const Definition &definition, const std::vector<Range> &variables,
                                 std::vector<bool> wanted) {
        for (size_t i = wanted.size(); i-- > 0;) {
            const Node &node = definition.nodes[i];
            if (wanted[i] && node.same_as) {
                wanted[*node.same_as] = true;
            } else if (wanted[i] && node.op != Op::read && node.op != Op::input) {
                for (const NodeId operand : node.operands) {
                    wanted[operand] = true;
                }
            }
        }
        std::vector<Range> ranges(wanted.size());
        for (size_t i = 0; i < wanted.size(); i++) {
            if (wanted[i]) {
                ranges[i] = fitted(definition.nodes[i], range_of_node(definition.nodes[i], variables, ranges));
            }
        }
        return ranges;
    }

private:
    static Range fitted(const Node &node, Range range) {
        const Range whole = range_of(node.type);
        const bool stays_within = must_not_overflow(node.type) || node.op == Op::saturating_cast ||
                                  node.op == Op::saturating_add || node.op == Op::saturating_sub;
        if (!(range.low <= range.high) || (!stays_within && (range.low < whole.low || range.high > whole.high))) {
            return whole;
        }
        return {std::clamp(range.low, whole.low, whole.high), std::clamp(range.high, whole.low, whole.high)};
    }

    Range range_of_node(const Node &node, const std::vector<Range> &variables, const std::vector<Range> &ranges) {
        if (node.same_as) {
            return ranges[*node.same_as];
        }
        if (node.op == Op::constant) {
            return {node.value.to_double(), node.value.to_double()};
        }
        if (node.op == Op::var) {
            return variables[node.number];
        }
        if (const std::optional<int64_t> field = run_.field_of(node)) {
            return {static_cast<double>(*field), static_cast<double>(*field)};
        }
        const bool is_own = node.op == Op::read && node.traits.reads_self;
        if (const Source *source = is_own ? nullptr : run_.source_of(node)) {
            return range_of(run_, *source);
        }
        return node.op == Op::read ? range_of_func(node) : range_of_operation(node, ranges);
    }

    // Anywhere.
    Range range_of_func(const Node &read) {
        constexpr int max_depth = 100;
        const Func &func = run_.func(read.func);
        if (!func.is_pure() || depth_ == max_depth) {
            return {};
        }
        const Definition &definition = func.definitions[0];
        const NodeId value = definition.stores[0].values[read.number];
        return run_.remembered(&definition.nodes[value], [&] {
            std::vector<bool> wanted(definition.nodes.size());
            wanted[value] = true;
            depth_++;
            const Range range = ranges_of(definition, std::vector<Range>(func.rank()), wanted)[value];
            depth_--;
            return range;
        });
    }

    const Run &run_;
    int depth_ = 0;
};

} // namespace

Range range_of(const Run &run, const Source &source) {
    return run.remembered(&source, [&] {
        Range range{INFINITY, -INFINITY};
        for (const Piece &piece : *run.pieces(source)) {
            const Array &array = piece.values.array;
            for_each_block(array.box, piece.values, nullptr, 0, count_of(array.box), [&](const Block &block) {
                double values[block_size];
                widen(array.type, block.a, block.count, values);
                for (size_t i = 0; i < block.count; i++) {
                    range = std::isfinite(values[i]) ? hull(range, {values[i], values[i]}) : range;
                }
                return true;
            });
        }
        return range.low <= range.high ? range : Range{0, 0};
    });
}

Footprint footprint_of(const Run &run, FuncId id, const Box &box, size_t definitions, bool with_stored) {
    Footprint footprint{std::vector<Box>(definitions, box), {}};
    for (size_t index = definitions; index-- > 0;) {
        const Definition &definition = run.func(id).definitions[index];
        const std::optional<Box> &domain = run.domain(id, index);
        if (index > 0) {
            footprint.boxes[index - 1] = footprint.boxes[index];
        }
        if (!domain || volume_of(*domain) == 0) {
            continue;
        }
        std::vector<Range> variables;
        for (const Box &loops : {footprint.boxes[index], *domain}) {
            for (const Span &loop : loops) {
                variables.push_back({static_cast<double>(loop.min), static_cast<double>(loop.end() - 1)});
            }
        }
        // A write outside the box is dropped, so what it read there does not matter.
        const auto counts = [&](const Node &node) {
            return node.op == Op::read &&
                   (node.func == id ? !definition.in_place
                                    : with_stored || run.stored(node.func, node.number) == nullptr);
        };
        std::vector<bool> wanted(definition.nodes.size());
        for (const Node &node : definition.nodes) {
            for (size_t d = 0; counts(node) && d < node.operands.size(); d++) {
                wanted[node.operands[d]] = true;
            }
        }
        const std::vector<Range> ranges = Inference(run).ranges_of(definition, variables, std::move(wanted));
        for (const Node &node : definition.nodes) {
            if (!counts(node)) {
                continue;
            }
            Box needed;
            for (const NodeId operand : node.operands) {
                const auto low = static_cast<int64_t>(ranges[operand].low);
                needed.push_back({low, static_cast<int64_t>(ranges[operand].high) - low + 1});
            }
            if (node.func == id) {
                footprint.boxes[index - 1] = bounding_box(footprint.boxes[index - 1], needed);
            } else {
                footprint.needs.push_back({&node, std::move(needed), index});
            }
        }
    }
    return footprint;
}

} // namespace hldump::tool::eval
