// Decides which dimensions of an array run across and down a picture.
#pragma once

#include "core/array.h"

namespace hldump::tool {

// Picture order is: across, down, then the rest in Halide's order. It has two axes at least.
class Axes {
public:
    explicit Axes(const Box &region);

    // Each takes Halide's order and gives picture order.
    Box arrange(Box box) const;
    Coord arrange(Coord coord) const;
    Values arrange(Values values) const;
    // The reverse.
    Coord restore(const Coord &coord) const;

    // Axis i is Halide's dimension order()[i].
    const std::vector<size_t> &order() const {
        return order_;
    }
    // Whether axis 2 has three or four channels.
    bool has_colour() const {
        return has_colour_;
    }

private:
    size_t rank_;
    std::vector<size_t> order_;
    bool has_colour_ = false;
};

} // namespace hldump::tool
