#include "interpreter/flushing.h"

namespace hldump::tool::interpreter {
namespace {

template<typename Change>
void change_subnormals(double least_normal, Register &lanes, size_t count, const Change &change) {
    if (least_normal == 0 || lanes.is_ramp()) {
        return;
    }
    const size_t held = lanes.form == Lanes::Form::varying ? count : lanes.filled;
    for (size_t i = 0; i < held; i++) {
        const double size = std::abs(lanes.planes[value_plane][i].real);
        if (size < least_normal && size != 0) {
            lanes.put(i, change(lanes.cell(i)), held);
        }
    }
}

} // namespace

double flushed_below(const Definition &definition, Type type) {
    if (!definition.may_flush || !is_real(type)) {
        return 0;
    }
    // A CPU's mode does not apply to float16.
    if (type == Type::f16) {
        return definition.accuracy == Accuracy::cpu ? 0 : 0x1p-14;
    }
    return type == Type::f64 ? DBL_MIN : FLT_MIN;
}

void allow_for_flushing(const Definition &definition, Type type, Register &lanes, size_t count) {
    change_subnormals(flushed_below(definition, type), lanes, count, [](Cell cell) {
        cell.spread.real = std::max(cell.spread.real, std::abs(cell.value.real));
        return cell;
    });
}

void flush(const Definition &definition, Type type, Register &lanes, size_t count) {
    change_subnormals(flushed_below(definition, type), lanes, count,
                      [](const Cell &cell) { return real_cell(std::copysign(0.0, cell.value.real), 0, 0, cell.mark); });
}

} // namespace hldump::tool::interpreter
