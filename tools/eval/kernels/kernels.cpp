#include "eval/kernels/kernels.h"

#ifdef __SSE__
#include <xmmintrin.h>
#endif

#include "eval/kernels/real_math.h"

namespace hldump::tool::eval {
namespace {

HLDUMP_KERNEL void keep_graver(Mark *__restrict marks, const Mark *__restrict others, size_t count) {
    for (size_t i = 0; i < count; i++) {
        marks[i] = std::max(marks[i], others[i]);
    }
}

HLDUMP_KERNEL void round_each(Type type, Word *values, size_t count, double offset) {
    const double minus = offset == 0 ? offset : -offset;
    if (type == Type::f32) {
        for (size_t i = 0; i < count; i++) {
            values[i].real = static_cast<float>(values[i].real + minus) + offset;
        }
    } else if (type != Type::f64) {
        for (size_t i = 0; i < count; i++) {
            values[i].real = rounded_to(type, values[i].real + minus) + offset;
        }
    }
}

// Whoever tests for NaN or Inf has dealt with it.
void classify(const Operation &operation) {
    Word *out = operation.start();
    for (size_t i = 0; i < operation.count; i++) {
        Cell cell = operation.in(0).cell(i);
        const double value = cell.value.real;
        out[i].integer = facts_of(operation.node.op).floats.value(value, 0) != 0;
        if (!std::isfinite(value) && gravity_of(cell.mark) != Gravity::unknown && cell.mark != 0) {
            // Whether a NaN outlives the operations between is up to the compiler.
            const Node &tested = operation.operand_node(0);
            const bool is_as_stored =
                (gravity_of(cell.mark) == Gravity::inherited || gravity_of(cell.mark) == Gravity::accepted) &&
                !tested.traits.computed;
            operation.out.editable_marks(operation.count)[i] =
                is_as_stored ? 0 : with_gravity(cell.mark, Gravity::doubt);
        } else if (!std::isfinite(cell.spread.real)) {
            operation.raise(i, Gravity::doubt, Cause::wide_bound);
        }
    }
}

void check_promise(const Operation &operation) {
    const Type type = operation.node.type;
    operation.start();
    for (size_t i = 0; i < operation.count; i++) {
        Cell cell = operation.in(0).cell(i);
        const auto is_below = [&](const Cell &a, const Cell &b) {
            return is_real(type) ? a.value.real + a.spread.real < b.value.real - b.spread.real
                                 : integer_range(type, a).high < integer_range(type, b).low;
        };
        cell.mark = operation.out.mark(i);
        if (is_below(cell, operation.in(1).cell(i)) || is_below(operation.in(2).cell(i), cell)) {
            cell.mark = operation.raised(cell.mark, i, Gravity::fault, Cause::out_of_range);
        }
        operation.out.put(i, cell, operation.count);
    }
}

// An infinite argument that only served as a limit can excuse nothing later.
void forget_limits(const Operation &operation) {
    Register &out = operation.out;
    Mark *marks = out.editable_marks(operation.count), any = 0;
    for (size_t i = 0; i < operation.count; i++) {
        const bool is_finite = !is_real(operation.node.type) || std::isfinite(out.plane(value_plane)[i].real);
        marks[i] = is_finite && operation.witness.is_of_infinite_argument(marks[i]) ? 0 : marks[i];
        any |= marks[i];
    }
    out.marks = any != 0 ? marks : nullptr;
}

// In IEEE arithmetic an Inf is a fair operand, and no fault where the result is finite.
void absorb_infinities(const Operation &operation) {
    Mark *marks = operation.out.editable_marks(operation.count);
    for (size_t i = 0; i < operation.count; i++) {
        const Cell a = operation.in(0).cell(i), b = operation.in(1).cell(i);
        const auto is_absorbed = [&](const Cell &cell) {
            return std::isinf(cell.value.real) && operation.witness.is_of_new_inf(cell.mark);
        };
        const bool is_finite = !is_real(operation.node.type) || std::isfinite(operation.out.cell(i).value.real);
        if (is_finite && (is_absorbed(a) || is_absorbed(b))) {
            marks[i] = std::max(is_absorbed(a) ? 0 : a.mark, is_absorbed(b) ? 0 : b.mark);
        }
    }
}

void dispatch(const Operation &operation) {
    const Node &node = operation.node;
    const Kernel kernel = kernel_of(node.op);
    if (kernel == Kernel::choice ||
        (node.type == Type::boolean && (node.op == Op::bitwise_and || node.op == Op::bitwise_or))) {
        choose(operation);
    } else if (kernel == Kernel::promise) {
        check_promise(operation);
    } else if (!operation.definition.is_of_floats(node)) {
        apply_to_integers(operation);
    } else if (kernel == Kernel::classification) {
        classify(operation);
    } else if (kernel == Kernel::conversion) {
        convert(operation);
    } else {
        if (kernel == Kernel::comparison) {
            compare_reals(operation);
        } else {
            apply_to_reals(operation);
            follow_overflows(operation);
        }
        if ((kernel == Kernel::extreme || kernel == Kernel::comparison) && operation.out.marks != nullptr) {
            forget_limits(operation);
        }
        // A GPU's compiler need not heed strict_float.
        if (node.traits.is_ieee && node.operands.size() == 2 && operation.out.marks != nullptr &&
            operation.definition.accuracy == Accuracy::cpu) {
            absorb_infinities(operation);
        }
    }
}

double grain_of_result(const Definition &definition, const Node &node, Register *const *operands) {
    const auto finest_from = [&](size_t first) {
        double grain = operands[first]->grain;
        for (size_t i = first + 1; i < node.operands.size(); i++) {
            grain = std::min(grain, operands[i]->grain);
        }
        return grain;
    };
    switch (node.op) {
    case Op::add:
    case Op::sub:
    case Op::min:
    case Op::max:
    case Op::abs:
    case Op::promise:
        return finest_from(0);
    case Op::select:
    case Op::mux:
        return finest_from(1);
    case Op::mul:
        return operands[0]->grain * operands[1]->grain;
    case Op::div:
        return is_power_of_two(*operands[1]) ? operands[0]->grain / operands[1]->grain : 0;
    case Op::cast:
        return is_real(definition.nodes[node.operands[0]].type) ? operands[0]->grain : 1;
    default:
        return kernel_of(node.op) == Kernel::whole ? 1 : 0;
    }
}

// What rounding the node's constant factors as one multiplies it by.
double folding_ratio(const Node &node) {
    const double ratio = rounded_to(node.type, node.traits.factor) / node.traits.factor;
    return std::isfinite(ratio) ? ratio : 1;
}

// On x86 each maker has tables of its own. Other processors refine the estimate, and so come near the true value.
void estimate_each([[maybe_unused]] Op op, [[maybe_unused]] Word *out, [[maybe_unused]] const Word *in,
                   [[maybe_unused]] size_t count) {
#ifdef __SSE__
    // NOLINTBEGIN(portability-simd-intrinsics)
    for (size_t i = 0; i < count; i++) {
        const __m128 operand = _mm_set_ss(static_cast<float>(in[i].real));
        out[i].real = _mm_cvtss_f32(op == Op::fast_inverse ? _mm_rcp_ss(operand) : _mm_rsqrt_ss(operand));
    }
    // NOLINTEND(portability-simd-intrinsics)
#endif
}

void round_nominally(const Operation &operation) {
    const Node &node = operation.node;
    const Liberties &liberties = operation.witness.liberties;
    Register &out = operation.out;
    const size_t count = out.form == Lanes::Form::varying ? operation.count : out.filled;
    Word *values = out.editable(value_plane, count);
    // Only an Inf keeps its third plane.
    out.planes[spread_plane] = nullptr;
    out.planes[extra_plane] = out.marks != nullptr ? out.planes[extra_plane] : nullptr;
    for (size_t i = 0; out.planes[extra_plane] != nullptr && i < count; i++) {
        if (!std::isinf(values[i].real)) {
            out.editable(extra_plane, count)[i].real = 0;
        }
    }
    if (liberties.inverts) {
        const Word *a = operation.in(0).plane(value_plane), *b = operation.in(1).plane(value_plane);
        for (size_t i = 0; i < count; i++) {
            values[i].real = a[i].real * rounded_to(node.type, 1 / b[i].real);
        }
    } else if (liberties.estimates) {
        estimate_each(node.op, values, operation.in(0).plane(value_plane), count);
    } else if (liberties.folds) {
        const double before = folding_ratio(operation.operand_node(0)) * folding_ratio(operation.operand_node(1));
        for (size_t i = 0; before != 0 && i < count; i++) {
            values[i].real *= folding_ratio(node) / before;
        }
    }
    if (!liberties.fuses) {
        // Adding -0 changes nothing, not even the sign of a zero.
        round_each(node.type, values, count, liberties.moves_constants ? node.traits.offset : -0.0);
    }
}

bool has_one_result(const Operation &operation) {
    const Kernel kernel = kernel_of(operation.node.op);
    return operation.definition.is_exactly_ieee(operation.node) &&
           (kernel == Kernel::sum || kernel == Kernel::product || kernel == Kernel::quotient) &&
           operation.in(0).is_exact() && operation.in(1).is_exact();
}

// A wrap that has become a float, chosen an arm or set a shift can no longer cancel.
void commit_wraps(const Operation &operation) {
    const Node &node = operation.node;
    const bool is_shift = node.op == Op::shift_left;
    const Register &used = operation.in(is_shift ? 1 : 0);
    if (used.marks == nullptr || !(is_shift || is_real(node.type) || node.op == Op::select || node.op == Op::mux)) {
        return;
    }
    for (size_t i = 0; i < operation.count; i++) {
        if (gravity_of(used.mark(i)) == Gravity::wrapping) {
            Mark &mark = operation.out.editable_marks(operation.count)[i];
            mark = std::max(mark, with_gravity(used.mark(i), Gravity::wrapped));
        }
    }
}

} // namespace

Word *Operation::start() const {
    Word *values = out.start();
    for (size_t i = 0; i < node.operands.size(); i++) {
        operands[i]->fill(count);
        if (operands[i]->marks != nullptr) {
            keep_graver(out.editable_marks(count), operands[i]->marks, count);
        }
    }
    return values;
}

Mark Operation::raised(Mark mark, size_t lane, Gravity gravity, Cause cause) const {
    const bool is_certain = gravity == Gravity::fault;
    // A nominal value is shown even if it is the outcome of a fault.
    gravity = witness.mode == Mode::nominal && gravity > Gravity::unknown ? Gravity::doubt : gravity;
    if (is_meaningless(mark) || gravity_of(mark) >= gravity) {
        return mark;
    }
    const auto is_infinite = [&](const Register *operand) { return std::isinf(operand->cell(lane).value.real); };
    if (is_certain && witness.is_of_infinite_argument(mark) &&
        std::any_of(operands, operands + node.operands.size(), is_infinite)) {
        return with_gravity(mark, gravity);
    }
    return following(mark, witness.mark(lane, gravity, cause));
}

void Operation::raise(size_t lane, Gravity gravity, Cause cause) const {
    const Mark mark = raised(out.mark(lane), lane, gravity, cause);
    out.editable_marks(count)[lane] = mark;
}

void apply(const Definition &definition, const Node &node, Register *const *operands, Register &out, size_t count,
           Witness &witness) {
    if (!is_real(node.type) && apply_to_ramps(node, operands, out, count)) {
        return;
    }
    const bool is_uniform = std::all_of(operands, operands + node.operands.size(),
                                        [](const Register *operand) { return operand->is_uniform(); });
    count = is_uniform ? 1 : count;
    const double grain = is_real(node.type) ? grain_of_result(definition, node, operands) : 0;
    const Operation operation{
        definition, node, operands, out, count, witness, grain < precision_of(node.type).tiny ? 0 : grain};
    dispatch(operation);
    if (is_real(node.type) && (witness.mode == Mode::nominal || (node.strict && has_one_result(operation)))) {
        round_nominally(operation);
    }
    if (witness.mode == Mode::unwrapped) {
        commit_wraps(operation);
    }
    out.grain = node.traits.varies ? operation.grain : std::max(operation.grain, grain_of(node.type, out.cell(0)));
    if (is_uniform) {
        out.make_uniform(node.type);
    }
}

} // namespace hldump::tool::eval
