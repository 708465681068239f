// Operations that use only some of their operands, and so take only those operands' marks.
#include "eval/kernels/kernels.h"

namespace hldump::tool::eval {
namespace {

template<typename T>
HLDUMP_KERNEL void blend(T *__restrict out, const Word *condition, const T *if_true, const T *if_false, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if constexpr (std::is_same_v<T, Word>) {
            const int64_t mask = -static_cast<int64_t>(condition[i].integer != 0);
            out[i].integer = (if_true[i].integer & mask) | (if_false[i].integer & ~mask);
        } else {
            const T a = if_true[i], b = if_false[i];
            out[i] = condition[i].integer != 0 ? a : b;
        }
    }
}

Cell choose_lane(const Operation &operation, size_t lane) {
    const Node &node = operation.node;
    const Cell index = operation.in(0).cell(lane);
    const auto [low, high] = integer_range(operation.operand_node(0).type, index);
    Cell chosen = operation.in(arm_for(node, high)).cell(lane);
    const Int128 end = std::min<Int128>(high, node.operands.size());
    for (Int128 other = std::max<Int128>(low, -1); other < end; other++) {
        chosen = either(node.type, chosen, operation.in(arm_for(node, other)).cell(lane));
    }
    chosen.mark = following(index.mark, chosen.mark);
    return chosen;
}

void blend_arms(const Operation &operation) {
    static constexpr Mark no_marks[max_lanes] = {};
    const size_t count = operation.count;
    for (size_t i = 0; i < 3; i++) {
        operation.operands[i]->fill(count);
    }
    const Register &a = operation.in(1), &b = operation.in(2);
    const Word *condition = operation.in(0).plane(value_plane);
    for (size_t index = 0; index < plane_count; index++) {
        if (a.planes[index] != nullptr || b.planes[index] != nullptr) {
            blend(operation.out.fresh(index), condition, a.plane(index), b.plane(index), count);
        }
    }
    if (a.marks != nullptr || b.marks != nullptr) {
        Mark *marks = operation.out.fresh_marks();
        blend(marks, condition, a.marks != nullptr ? a.marks : no_marks, b.marks != nullptr ? b.marks : no_marks,
              count);
        if (std::all_of(marks, marks + count, [](Mark mark) { return mark == 0; })) {
            operation.out.marks = nullptr;
        }
    }
}

// Halide turns select(a < b, a, b) into min(a, b).
bool may_become_min_or_max(const Operation &operation) {
    const std::vector<NodeId> &arms = operation.node.operands, &compared = operation.operand_node(0).operands;
    return operation.node.op == Op::select && is_real(operation.node.type) &&
           std::find_first_of(compared.begin(), compared.end(), arms.begin() + 1, arms.end()) != compared.end();
}

void choose_arm(const Operation &operation) {
    const Node &node = operation.node;
    const Register &index = operation.in(0);
    Register &out = operation.out;
    const bool is_loose = may_become_min_or_max(operation);
    if (index.is_ramp() && index.step == 0 && !is_loose) {
        const Int128 only = integer_range(operation.operand_node(0).type, index.cell(0)).low;
        return out.copy(operation.in(arm_for(node, only)), operation.count);
    }
    out.start();
    if (node.op == Op::select) {
        blend_arms(operation);
    }
    if (node.op == Op::mux || !index.is_exact() || index.marks != nullptr) {
        for (size_t i = 0; i < operation.count; i++) {
            if (node.op == Op::mux || index.plane(spread_plane)[i].integer != 0 || index.mark(i) != 0) {
                out.put(i, choose_lane(operation, i), operation.count);
            }
        }
    }
    for (size_t i = 1; i < node.operands.size(); i++) {
        out.terms = std::max(out.terms, operation.in(i).terms);
    }
    if (is_loose) {
        allow_for_moved_constants(operation, 1);
    }
}

// One sound operand that is false decides an `and`, as a guard does.
void combine_conditions(const Operation &operation) {
    const bool is_and = operation.node.op == Op::logical_and || operation.node.op == Op::bitwise_and;
    apply_to_integers(operation);
    for (size_t i = 0; operation.out.marks != nullptr && i < operation.count; i++) {
        const Cell a = operation.in(0).cell(i), b = operation.in(1).cell(i);
        const auto decides = [&](const Cell &cell) {
            return !is_meaningless(cell.mark) && cell.spread.integer == 0 && (cell.value.integer == 0) == is_and;
        };
        const auto may_decide = [](const Cell &cell) {
            return gravity_of(cell.mark) < Gravity::inherited &&
                   (cell.spread.integer != 0 || gravity_of(cell.mark) >= Gravity::doubt);
        };
        Mark &mark = operation.out.editable_marks(operation.count)[i];
        if (decides(a) || decides(b)) {
            mark = std::min(decides(a) ? a.mark : UINT32_MAX, decides(b) ? b.mark : UINT32_MAX);
        } else if (may_decide(a) || may_decide(b)) {
            mark = perhaps(mark);
        }
    }
}

// Only a select guards an undef. In any other operation it skips the store, even if it is not needed.
void spread_undefs(const Operation &operation) {
    const bool may_fold = operation.node.may_fold;
    if (may_fold && operation.witness.mode == Mode::nominal) {
        return;
    }
    Register &out = operation.out;
    for (size_t i = 0; i < operation.node.operands.size(); i++) {
        for (size_t lane = 0; operation.in(i).marks != nullptr && lane < operation.count; lane++) {
            if (const Mark mark = operation.in(i).mark(lane); gravity_of(mark) == Gravity::skip) {
                out.fill(operation.count);
                out.form = Lanes::Form::varying;
                Mark &own = out.editable_marks(operation.count)[lane];
                own = std::max(own, may_fold ? with_gravity(mark, Gravity::doubt) : mark);
            }
        }
    }
}

} // namespace

size_t arm_for(const Node &node, Int128 index) {
    const size_t last = node.operands.size() - 1;
    if (node.op == Op::select) {
        return index != 0 ? 1 : 2;
    }
    return index < 0 || index >= static_cast<Int128>(last) ? last : static_cast<size_t>(index) + 1;
}

void choose(const Operation &operation) {
    if (operation.node.op == Op::select || operation.node.op == Op::mux) {
        choose_arm(operation);
    } else {
        combine_conditions(operation);
    }
    if (operation.node.op != Op::select) {
        spread_undefs(operation);
    }
}

} // namespace hldump::tool::eval
