// One rule for an overflow that vanishes, as in 1 / (1 + exp(200)): an Inf remembers how large it would
// have been, and each operation on it is tried on that value too. Where both give a finite result, the
// overflow is excused and their difference is an error like any other.
#include "eval/kernels/kernels.h"

namespace hldump::tool::eval {
namespace {

struct Silence final : Witness {
    Mark mark(size_t, Gravity, Cause) override {
        return 0;
    }
};

// In nominal mode its fault is only a doubt.
bool has_overflowed(const Cell &cell) {
    return std::isinf(cell.value.real) && cell.extra.real > 0 &&
           (gravity_of(cell.mark) == Gravity::fault || gravity_of(cell.mark) == Gravity::doubt);
}

// The lane's result in float64, had nothing overflowed.
double meant_result(const Operation &operation, size_t lane) {
    Register operands[2], result;
    for (size_t i = 0; i < operation.node.operands.size(); i++) {
        const Cell cell = operation.in(i).cell(lane);
        const double meant = has_overflowed(cell) ? std::copysign(cell.extra.real, cell.value.real) : cell.value.real;
        operands[i].set_uniform(Type::f64, real_cell(meant, 0, 0, 0));
    }
    Node wide = operation.node;
    wide.type = Type::f64;
    Register *const pointers[] = {&operands[0], &operands[1]};
    Silence silence;
    apply_to_reals({operation.definition, wide, pointers, result, 1, silence});
    return result.cell(0).value.real;
}

} // namespace

void follow_overflows(const Operation &operation) {
    const Node &node = operation.node;
    const Register &first = operation.in(0), &last = operation.in(node.operands.size() - 1);
    if (operation.out.marks == nullptr || node.operands.size() > 2) {
        return;
    }
    for (size_t lane = 0; lane < operation.count; lane++) {
        const Cell a = first.cell(lane), b = last.cell(lane);
        if (!has_overflowed(a) && !has_overflowed(b)) {
            continue;
        }
        Cell result = operation.out.cell(lane);
        const double meant = meant_result(operation, lane);
        const auto excused = [](const Cell &cell) {
            return has_overflowed(cell) ? with_gravity(cell.mark, Gravity::excuse) : cell.mark;
        };
        // A fused multiply-add makes an Inf of Inf - Inf, which Halide's own erf counts on.
        if (std::isnan(result.value.real) && std::isinf(rounded_to(node.type, meant))) {
            result = real_cell(std::copysign(INFINITY, meant), 0, 0, result.mark);
        }
        // A plain execution keeps no radius, so there the difference must be negligible in itself.
        const double difference = std::abs(meant - result.value.real);
        const double most = operation.witness.mode == Mode::nominal ? vanishing_size : DBL_MAX;
        if (std::isinf(result.value.real)) {
            result.extra.real = meant * result.value.real > 0 ? std::min(std::abs(meant), DBL_MAX) : 0;
        } else if (difference <= most && node.op != Op::min && node.op != Op::max) {
            // Halide compiles those two as if there were no Inf.
            result.spread.real += difference;
            result.mark = std::max(excused(a), excused(b));
        }
        operation.out.put(lane, result, operation.count);
    }
}

} // namespace hldump::tool::eval
