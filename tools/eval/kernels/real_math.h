// Float arithmetic on a value and a radius that covers whatever order a compiler picks.
//
// A sum of k terms, in any order, is off by at most (k - 1) roundings of the sum of the terms'
// magnitudes. So a value carries that magnitude and k, and adding sums of j and k terms charges the
// first one's magnitude k more roundings and the second one's j more.
#pragma once

#include "eval/kernels/kernels.h"

namespace hldump::tool::eval {

struct Real {
    double value, radius, magnitude;
};

[[gnu::always_inline]] inline Real real_of(Word value, Word radius, Word excess) {
    return {value.real, radius.real, std::abs(value.real) + excess.real};
}

struct RealPlanes {
    const Word *value = nullptr, *radius = nullptr, *excess = nullptr;

    RealPlanes() = default;
    explicit RealPlanes(const Lanes &lanes)
        : value(lanes.plane(value_plane)), radius(lanes.plane(spread_plane)), excess(lanes.plane(extra_plane)) {
    }

    [[gnu::always_inline]] Real operator[](size_t i) const {
        return real_of(value[i], radius[i], excess[i]);
    }
    // The same, where only the first `Planes` are in use.
    template<size_t Planes>
    [[gnu::always_inline]] Real leading(size_t i) const {
        return Planes == 3 ? (*this)[i]
                           : Real{value[i].real, Planes == 2 ? radius[i].real : 0, std::abs(value[i].real)};
    }
};

// std::min and std::max take references, which keep a loop from vectorizing.
[[gnu::always_inline]] inline double lesser(double a, double b) {
    return b < a ? b : a;
}

[[gnu::always_inline]] inline double greater(double a, double b) {
    return b > a ? b : a;
}

// What a kernel has seen in its results. Bits are gathered, where bools would not vectorize.
struct Seen {
    int64_t unusual = 0; // one is not plainly within its type's range
    int64_t excess = 0;  // one has terms that cancel; otherwise that plane need not be kept
};

struct Rounding {
    double unit, tiny, largest;
    double exact_below; // a multiple of the node's grain needs no rounding below this

    explicit Rounding(const Operation &operation) : Rounding(precision_of(operation.node.type), operation.grain) {
    }
    Rounding(Precision precision, double grain)
        : unit(precision.unit), tiny(precision.tiny), largest(precision.largest),
          exact_below(precision.integers * grain) {
    }

    // The error of a result of this magnitude, given the sum of what is rounded on the way.
    [[gnu::always_inline]] double error(double magnitude, double rounded) const {
        const double bound = unit * rounded + lesser(magnitude, tiny);
        return magnitude < exact_below ? 0 : bound;
    }

    [[gnu::always_inline]] bool is_plain(const Real &real) const {
        return real.magnitude + real.radius <= largest;
    }

    [[gnu::always_inline]] void put(const Real &result, Word &value, Word &radius, Word &excess, Seen &seen) const {
        value.real = result.value;
        radius.real = result.radius;
        const double surplus = result.magnitude - std::abs(result.value);
        excess.real = surplus;
        seen.unusual |= is_plain(result) ? int64_t{0} : int64_t{-1};
        seen.excess |= load_as<int64_t>(&surplus);
    }
};

[[gnu::always_inline]] inline Real sum_of(const Real &a, double a_terms, const Real &b, double b_terms,
                                          const Rounding &rounding) {
    const double magnitude = a.magnitude + b.magnitude;
    return {a.value + b.value,
            a.radius + b.radius + rounding.error(magnitude, b_terms * a.magnitude + a_terms * b.magnitude), magnitude};
}

// The other operand counts only as far as its range reaches past the chosen one.
template<bool IsMax>
[[gnu::always_inline]] inline Real extreme_of(const Real &a, const Real &b) {
    const bool takes_a = IsMax ? a.value > b.value : a.value < b.value;
    const double reach = (takes_a ? b.radius : a.radius) - std::abs(a.value - b.value);
    return {takes_a ? a.value : b.value, greater(takes_a ? a.radius : b.radius, reach),
            takes_a ? a.magnitude : b.magnitude};
}

inline bool is_power_of_two(const Lanes &lanes) {
    return lanes.is_uniform() && lanes.grain != 0 && std::abs(lanes.cell(0).value.real) == lanes.grain &&
           lanes.cell(0).spread.real == 0;
}

// Compilers do not merge sums through more products or Funcs than this allows for. Without a cap,
// a chain of stencils would count as exponentially many terms.
constexpr double max_carried_terms = 16;

} // namespace hldump::tool::eval
