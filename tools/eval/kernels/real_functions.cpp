// Any function of floats, by what its row in ir/operations.cpp says of it.
#include "eval/kernels/kernels.h"
#include "eval/kernels/real_math.h"

namespace hldump::tool::eval {
namespace {

using Trouble = Estimate::Trouble;

std::pair<Gravity, Cause> event_for(Trouble trouble) {
    switch (trouble) {
    case Trouble::none:
        break;
    case Trouble::may_leave_domain:
        return {Gravity::doubt, Cause::nan};
    case Trouble::may_meet_pole:
        return {Gravity::doubt, Cause::inf};
    case Trouble::may_be_nan:
        return {Gravity::unknown, Cause::nan};
    case Trouble::may_be_inf:
        return {Gravity::unknown, Cause::inf};
    case Trouble::is_nan:
        return {Gravity::fault, Cause::nan};
    case Trouble::is_inf:
        return {Gravity::fault, Cause::inf};
    case Trouble::is_undefined:
        return {Gravity::unknown, Cause::undefined_operation};
    }
    return {Gravity::none, Cause::nan};
}

// Returns whether the API promises that much. The error is steepest at one end of the operand's range or the other.
bool allow_for_gpu(Estimate &result, const Operation &operation, const FloatOperands &operands) {
    const auto error_at = [&](double x) {
        return facts_of(operation.node.op)
            .floats.gpu_error({operation.definition.accuracy, operands.type, x, operands.y.value, result.value});
    };
    const GpuError low = error_at(operands.x.value - operands.x.radius),
                   high = error_at(operands.x.value + operands.x.radius);
    const double error = std::max(low.size, high.size);
    result.radius += std::isfinite(error) ? error : 0;
    return low.is_promised && high.is_promised && std::isfinite(error);
}

} // namespace

void apply_function(const Operation &operation) {
    const Node &node = operation.node;
    const OnFloats &facts = facts_of(node.op).floats;
    const Rounding rounding(operation);
    const bool is_bounded_on_gpu =
        operation.definition.accuracy != Accuracy::cpu && operation.witness.mode != Mode::nominal;
    Word *value = operation.start(), *radius = operation.out.fresh(spread_plane);
    const RealPlanes x(operation.in(0)), y(operation.in(node.operands.size() - 1));
    for (size_t i = 0; i < operation.count; i++) {
        const FloatOperands operands{{x.value[i].real, x.radius[i].real},
                                     {y.value[i].real, y.radius[i].real},
                                     node.type,
                                     facts.value,
                                     facts.roundings};
        Estimate result = facts.estimate(operands);
        const bool is_promised = !is_bounded_on_gpu || !std::isfinite(rounded_to(node.type, result.value)) ||
                                 !std::isfinite(operands.x.value) || allow_for_gpu(result, operation, operands);
        value[i].real = result.value;
        radius[i].real = result.radius;
        if (result.trouble != Trouble::none) {
            const auto [gravity, cause] = event_for(result.trouble);
            operation.raise(i, gravity, cause);
        } else if (!is_promised) {
            operation.raise(i, Gravity::doubt, Cause::wide_bound);
        } else if (!rounding.is_plain({result.value, result.radius, std::abs(result.value)})) {
            settle_real(operation, i);
        }
    }
}

} // namespace hldump::tool::eval
