// How close a stored value must be to its definition to count as verified.
#pragma once

#include "interpreter/lanes.h"
#include "interpreter/run.h"

namespace hldump::tool::interpreter {

// A value may be off by the greater of these shares.
struct Shares {
    double of_typical, of_itself;
};

constexpr Shares shares_for(Type type) {
    const double few_roundings = is_real(type) ? 4 * precision_of(type).unit : 0;
    return {std::max(0x1p-13, few_roundings), std::max(0x1p-16, few_roundings)};
}

// Either way from the true value, so a change of 0.1% cannot stay within it.
constexpr double tight_share = 0x1p-11;

// What a few dozen roundings do to a value of this size, whose terms sum to `terms` in magnitude.
inline double error_beside_terms(Type type, double size, double terms) {
    return shares_for(type).of_itself * std::max(size, terms / 8);
}

// The median of a sample, so that a few wild values do not excuse the rest.
double typical_magnitude(const Piece &piece);

// For one piece of a stage. Any thread may use it.
class Tightness {
public:
    Tightness(const Run &run, Element element, const Piece &piece);

    const Type type;
    const double typical; // magnitude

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

} // namespace hldump::tool::interpreter
