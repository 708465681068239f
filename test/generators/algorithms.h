// Pipelines to capture. Values are small whole numbers, so every schedule agrees.
#pragma once

#include "scenario.h"

namespace test {

inline Expr pattern(const Expr &u, const Expr &v) {
    return (u * 7 + v * 13 + u * v) % 31;
}

inline Graph stencils() {
    Graph g;
    Func a = g.add("a"), b = g.add("b"), s = g.add("s"), out = g.add("out");
    a(x, y) = cast<float>(pattern(x, y));
    b(x, y) = a(x - 1, y - 1) + a(x + 1, y + 1) * 2;
    s(x, y) = b(x, y - 1) - b(x + 1, y + 1);
    out(x, y) = s(x, y) + s(x, y + 1);
    return g;
}

inline Graph upside_down() {
    Graph g;
    Func b = g.add("b"), s = g.add("s"), out = g.add("out");
    b(x, y) = cast<float>(pattern(x, y));
    s(x, y) = b(x, y - 1) - b(x + 1, y + 1);
    out(x, y) = s(x, -y) + s(x, 1 - y);
    return g;
}

inline Graph tuples_and_updates() {
    Graph g;
    Func a = g.add("a"), pair = g.add("pair"), sums = g.add("sums"), s = g.add("s"), out = g.add("out");
    const RDom r(-1, 3);
    a(x, y) = cast<int16_t>(pattern(x, y));
    const Expr sum = a(x, y + 1) + a(x - 1, y);
    pair(x, y) = {cast<uint8_t>(sum), cast<double>(-sum), cast<int64_t>(sum) << 40};
    sums(x, y) = 1.0F;
    sums(x, y) += cast<float>(pair(x + r, y + r)[0] + 3 * pair(x + r, y + r)[1]);
    s(x, y) = sums(x, y - 1) + sums(x + 2, y);
    out(x, y) = {s(x, y), cast<int>(s(x - 1, y + 1))};
    return g;
}

} // namespace test
