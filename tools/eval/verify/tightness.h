// How close a stored value must be to its definition to count as verified.
#pragma once

#include "eval/kernels/lanes.h"
#include "eval/run.h"

namespace hldump::tool::eval {

// Either way from the true value, so a change of 0.1% cannot stay within it.
constexpr double tight_share = 0x1p-11;

// A bound overstates the error, so it may be this many times what a measured one may.
constexpr double bound_over_error = 3;

// Terms that cancel count for this much less than the value itself.
constexpr double terms_over_value = 8;

// What a few dozen roundings do to a value of this size, whose terms sum to `terms` in magnitude.
inline double error_beside_terms(Type type, double size, double terms) {
    return std::max(0x1p-16, is_real(type) ? 4 * precision_of(type).unit : 0) *
           std::max(size, terms / terms_over_value);
}

// The median of a sample, so that a few wild values do not excuse the rest.
double typical_magnitude(const Piece &piece);

// For one piece of a stage. Any thread may use it.
class Tightness {
public:
    // An estimate such as fast_inverse is defined only by its bound, so a stage that has one cannot be tighter.
    Tightness(const Run &run, Element element, const Piece &piece, bool has_estimates);

    const Type type;
    const double typical; // magnitude
    // A value may be off by the greater of these shares.
    const double of_itself, of_typical;

    // The most that a stored value may be from this one.
    double allowed(const Cell &expected) const;
    // As a share of the value, or of the typical one if that is greater.
    double share_of(const Cell &expected, double error) const;

private:
    const Run &run_;
    const Source &source_;
};

// Of an integer, the least.
double middle_of(Type type, const Cell &cell);

} // namespace hldump::tool::eval
