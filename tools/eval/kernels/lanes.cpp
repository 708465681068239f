#include "eval/kernels/lanes.h"

#include <fmt/format.h>

namespace hldump::tool::eval {
namespace {

HLDUMP_KERNEL void fill_with_ramp(Word *words, int64_t base, int64_t step, size_t count) {
    auto next = static_cast<uint64_t>(base);
    for (size_t i = 0; i < count; i++, next += step) {
        words[i].integer = static_cast<int64_t>(next);
    }
}

} // namespace

Cell either(Type type, const Cell &a, const Cell &b) {
    const bool both_faulty = gravity_of(a.mark) >= Gravity::fault && gravity_of(b.mark) == gravity_of(a.mark);
    const Mark mark = both_faulty ? std::max(a.mark, b.mark) : std::max(perhaps(a.mark), perhaps(b.mark));
    if (!is_real(type)) {
        const IntegerRange x = integer_range(type, a), y = integer_range(type, b);
        return integer_cell(type, {std::min(x.low, y.low), std::max(x.high, y.high)}, mark);
    }
    const double excess = std::max(a.extra.real, b.extra.real);
    if (a.value.real == b.value.real) {
        return real_cell(a.value.real, std::max(a.spread.real, b.spread.real), excess, mark);
    }
    const double low = std::min(a.value.real - a.spread.real, b.value.real - b.spread.real);
    const double high = std::max(a.value.real + a.spread.real, b.value.real + b.spread.real);
    if (!std::isfinite(low) || !std::isfinite(high)) {
        return real_cell(0, INFINITY, 0, mark);
    }
    // The ends are often the very values that occur, so the middle's own rounding must not lose them.
    const double radius = high / 2 - low / 2, middle = high / 2 + low / 2;
    return real_cell(middle, radius + (radius + std::abs(middle)) * 0x1p-51, excess + radius, mark);
}

bool is_within(Type type, const Cell &inner, const Cell &outer) {
    if (is_real(type)) {
        // The range of several records was rounded outward, which must not count against them.
        const double spread =
            std::max(inner.spread.real - (std::abs(inner.value.real) + inner.spread.real) * 0x1p-50, 0.0);
        const double distance =
            inner.value.real == outer.value.real ? 0 : std::abs(inner.value.real - outer.value.real);
        return distance + spread <= outer.spread.real;
    }
    const IntegerRange a = integer_range(type, inner), b = integer_range(type, outer);
    return a.low >= b.low && a.high <= b.high;
}

double grain_of(Type type, const Cell &cell) {
    constexpr double coarsest = 0x1p60;
    const double size = std::abs(cell.value.real);
    if (!is_real(type) || cell.spread.real != 0 || !std::isfinite(size)) {
        return 0;
    }
    int exponent = 0;
    const auto significand = static_cast<uint64_t>(std::ldexp(std::frexp(size, &exponent), 53));
    const double grain = size == 0 ? coarsest : std::ldexp(1, exponent - 53 + __builtin_ctzll(significand));
    return grain < precision_of(type).tiny ? 0 : std::min(grain, coarsest);
}

std::string cell_text(Type type, const Cell &cell) {
    if (!is_real(type)) {
        const auto [low, high] = integer_range(type, cell);
        return low == high ? fmt::format("{}", low) : fmt::format("{} to {}", low, high);
    }
    const std::string middle = round_to_float(type, cell.value.real).text();
    const bool is_tight = !(cell.spread.real > std::abs(cell.value.real) * 0x1p-10);
    return is_tight ? middle : fmt::format("{} give or take {:.2g}", middle, cell.spread.real);
}

Mark *Register::editable_marks(size_t count) {
    if (marks == nullptr) {
        std::fill_n(mark_room_, count, 0);
    } else if (marks != mark_room_) {
        std::copy_n(marks, count, mark_room_);
    }
    return fresh_marks();
}

void Register::put(size_t lane, const Cell &cell, size_t count) {
    const Word words[] = {cell.value, cell.spread, cell.extra};
    for (size_t index = 0; index < plane_count; index++) {
        if (planes[index] != nullptr || words[index].integer != 0) {
            editable(index, count)[lane] = words[index];
        }
    }
    if (marks != nullptr || cell.mark != 0) {
        editable_marks(count)[lane] = cell.mark;
    }
}

void Register::set_uniform(Type type, const Cell &cell) {
    if (!is_real(type) && cell.spread.integer == 0 && cell.extra.integer == 0 && cell.mark == 0) {
        return set_ramp(cell.value.integer);
    }
    start();
    put(0, cell, 1);
    form = Form::uniform;
    filled = 1;
}

void Register::make_uniform(Type type) {
    const double kept_terms = terms, kept_grain = grain;
    set_uniform(type, cell(0));
    terms = kept_terms;
    grain = kept_grain;
}

void Register::copy(const Lanes &from, size_t count) {
    if (from.is_ramp()) {
        return set_ramp(from.base, from.step);
    }
    view(from);
    filled = form == Form::varying ? count : 1;
    for (size_t index = 0; index < plane_count; index++) {
        if (planes[index] != nullptr) {
            editable(index, filled);
        }
    }
    if (marks != nullptr) {
        editable_marks(filled);
    }
}

void Register::spell_out(size_t count) {
    filled = count;
    if (form == Form::ramp) {
        return fill_with_ramp(fresh(value_plane), base, step, count);
    }
    for (size_t index = 0; index < plane_count; index++) {
        if (planes[index] != nullptr) {
            const int64_t bits = planes[index][0].integer;
            fill_with_ramp(fresh(index), bits, 0, count);
        }
    }
    if (marks != nullptr) {
        const Mark first = marks[0];
        std::fill_n(fresh_marks(), count, first);
    }
}

} // namespace hldump::tool::eval
