// The colours and the automatic range, which pictures and the report's page share.
#pragma once

#include <array>

#include "compare/stats.h"

namespace hldump::tool {

using Colour = std::array<uint8_t, 3>;

// None of these four lies on the grey or the diverging map.
constexpr Colour nan_colour = {255, 0, 255};
constexpr Colour plus_infinity_colour = {255, 255, 0};
constexpr Colour minus_infinity_colour = {0, 255, 255};
constexpr Colour not_computed_colour = {0, 96, 72};

// The diverging map runs from black at 0 to each of these.
constexpr Colour negative_colour = {70, 150, 255};
constexpr Colour positive_colour = {255, 130, 50};

struct Range {
    double low = 0, high = 1;
};

// From the least to the greatest finite value, with three exceptions. Signed data that is not in
// colour is centred on 0. An 8-bit picture keeps its values. A constant is measured from 0.
inline Range automatic_range(const Stats &stats, bool in_colour) {
    constexpr double darkest_picture = 64;
    if (!stats.min) {
        return {};
    }
    const double low = stats.min->to_double(), high = stats.max->to_double();
    if (low < 0 && (!in_colour || low == high)) {
        const double reach = std::max(-low, high);
        return {-reach, reach};
    }
    if (stats.min->type == Type::u8 && stats.max->type == Type::u8 && high >= darkest_picture) {
        return {0, 255};
    }
    return low < high ? Range{low, high} : Range{0, high == 0 ? 1 : high};
}

} // namespace hldump::tool
