// The legal evaluations of a Func's floats. A bound covers them all, and so may be too wide to mean much.
// A stored value that one of them gives is right all the same.
#pragma once

#include "eval/kernels/kernels.h"

namespace hldump::tool::eval {

// An `occasion` is any number that tells one use of an operation from the others.
struct Variant {
    enum class Choice : uint8_t { none, usual, mixed, reordered, unrounded };

    // In either mode each comparison, floor and cast has one outcome. Bounded mode rounds nothing else.
    Mode mode = Mode::nominal;
    Choice rewrites = Choice::none; // in nominal mode
    // Which way a near tie goes: up, down, or 0 for as it falls. Nothing means that each goes its own way.
    std::optional<double> tip = 0;
    uint64_t seed = 0;

    bool is_float64() const {
        return rewrites == Choice::unrounded || (mode == Mode::bounded && tip == 0);
    }
    // Where they may be flushed. Threads need not agree, and most GPU APIs leave it to the driver.
    bool keeps_subnormals() const {
        return rewrites == Choice::usual || (rewrites == Choice::mixed && seed % 2 == 0);
    }
    Liberties liberties(const Definition &definition, const Node &node, uint64_t occasion) const;
    // Of the terms of a sum, unless they are added as written.
    std::optional<uint64_t> order_at(uint64_t occasion) const;
    // From -1 to 1.
    double tip_at(uint64_t occasion) const;
    // Moves each lane of a jump's operand by `sign` times its tip, times what rounding can plausibly do.
    void move(const Node &operand, const Lanes &lanes, const double *tips, double sign, size_t count,
              Register &out) const;
};

// The likeliest first. `has_ties` says whether any jump or record has more than one outcome.
std::vector<Variant> variants_to_try(bool has_ties);

} // namespace hldump::tool::eval
