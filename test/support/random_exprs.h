// The expressions of random_pipeline.h.
#pragma once

#include <random>

#include "support/random_pipeline.h"

namespace test::random_parts {

using Halide::Expr;
using Halide::Func;
using Halide::Type;

// The same on every platform, which the standard's distributions are not. Draw at most once in a
// call's arguments, since their order is the compiler's choice.
class Dice {
public:
    explicit Dice(int seed) : random_(seed) {
    }
    int between(int low, int high) {
        return low + static_cast<int>(random_() % (high - low + 1));
    }
    bool one_in(int chances) {
        return between(1, chances) == 1;
    }
    template<typename T>
    T one_of(const std::vector<T> &choices) {
        return choices[random_() % choices.size()];
    }

private:
    std::mt19937 random_;
};

// Whether the type's overflow is undefined or infinite, so that its values must be kept small.
inline bool is_fragile(Type type) {
    return type.is_float() || (type.is_int() && type.bits() >= 32);
}

struct Term {
    Expr value;
    double bound = 0; // on its magnitude, if its type is fragile
};

// An input behind its boundary condition, or an earlier Func. No fragile value is past `small`.
struct Producer {
    Func func;
    std::vector<Type> types;
};

// Counts the places where a change could go. It never draws, so that all else stays the same.
class Planter {
public:
    Planter(std::optional<Change> change, int chosen) : change_(change), chosen_(chosen) {
    }

    std::optional<Planted> here; // the definition that is being written, unless it must not change
    std::optional<Planted> planted;
    int places = 0;

    bool changes(Change kind) {
        if (!here || change_ != (here->update ? Change::update : kind) || places++ != chosen_) {
            return false;
        }
        planted = here;
        return true;
    }

private:
    std::optional<Change> change_;
    int chosen_;
};

class ExprMaker {
public:
    static constexpr double small = 100;

    ExprMaker(Dice &dice, Planter &planter, std::vector<Type> types)
        : dice_(dice), planter_(planter), types_(std::move(types)) {
    }

    std::vector<Producer> producers;
    std::vector<Expr> parameters; // int32, and no more than `small`
    std::set<size_t> read;        // positions in `producers`

    Type any_type() {
        return dice_.one_of(types_);
    }

    // Its first read is of the latest producer, so that the output depends on every Func.
    Expr make(Type type, const Expr &x, const Expr &y, int depth) {
        x_ = x;
        y_ = y;
        must_read_latest_ = true;
        return tamed(term(type, depth));
    }

    // From 0 to 7, and made of data.
    Expr index(const Expr &x, const Expr &y) {
        return as_index(make(any_type(), x, y, 0));
    }

    Expr constant(Type type) {
        const int number = dice_.between(1, 9) + (planter_.changes(Change::constant) ? 2 : 0);
        const double fraction = dice_.one_of<double>({1, 0.25, 0.3, -0.7});
        return type.is_float() ? Halide::Internal::make_const(type, number * fraction)
                               : Halide::Internal::make_const(type, type.is_bool() ? number / 2 % 2 : number);
    }

    // `usual`, unless this is where the operation is changed.
    Expr either(const Expr &usual, const Expr &other) {
        return planter_.changes(Change::operation) ? other : usual;
    }

    static Expr tamed(const Term &term) {
        const Type type = term.value.type();
        if (!is_fragile(type) || term.bound <= small) {
            return term.value;
        }
        return type.is_float() ? term.value * Halide::Internal::make_const(type, 0.9 * small / term.bound)
                               : term.value % 97;
    }

private:
    static Expr as_index(const Expr &value) {
        const Expr whole = converted(value, Halide::Int(32));
        return Halide::clamp(value.type().is_float() ? whole / 4 : whole % 9, 0, 7);
    }

    static Expr converted(const Expr &value, Type type) {
        const Type from = value.type();
        if (type.is_bool()) {
            return from.is_bool() ? value : value > Halide::Internal::make_const(from, 20);
        }
        if (from.is_float() && !type.is_float()) {
            // Halide 21 drops the inner cast of uint16(int32(f)), which gives 0 for negative vectors.
            return cast(type, type.is_uint() ? Halide::cast<int>(value) % 251 : Halide::cast<int>(value));
        }
        return cast(type, is_fragile(type) && !is_fragile(from) && !from.is_bool() ? value % 101 : value);
    }

    Expr shifted(const Expr &coordinate) {
        const int offset = dice_.between(-1, 1);
        return coordinate + (offset + (planter_.changes(Change::offset) ? 1 : 0));
    }

    Expr read_producer() {
        const int latest = static_cast<int>(producers.size()) - 1;
        const size_t position = std::exchange(must_read_latest_, false) ? latest : dice_.between(0, latest);
        read.insert(position);
        Expr x = shifted(x_), y = shifted(y_);
        switch (dice_.between(0, 11)) {
        case 0:
            x = x / 2;
            break;
        case 1:
            std::swap(x, y);
            break;
        case 2:
            y = 9 - y;
            break;
        case 3:
            x = as_index(read_producer());
            break;
        default:
            break;
        }
        const Producer &producer = producers[position];
        const int element = dice_.between(0, static_cast<int>(producer.types.size()) - 1);
        return producer.types.size() > 1 ? Expr(producer.func(x, y)[element]) : Expr(producer.func(x, y));
    }

    Term term(Type type, int depth) {
        if (depth == 0) {
            return {converted(read_producer(), type), small};
        }
        if (type.is_bool()) {
            return {condition(depth)};
        }
        const Term a = term(type, depth - 1);
        Term b = {constant(type), 11};
        if (dice_.one_in(8)) {
            b = {b.value + cast(type, dice_.one_of(parameters)), 11 + small};
        } else if (!dice_.one_in(4)) {
            const Term other = term(type, dice_.between(0, depth - 1));
            b = {other.value + b.value, other.bound + b.bound};
        }
        return dice_.one_in(2)   ? common_operation(a, b)
               : type.is_float() ? float_operation(a, b)
                                 : integer_operation(a, b);
    }

    Expr condition(int depth) {
        const Type type = any_type();
        const Expr a = term(type, depth - 1).value, b = term(type, 0).value;
        const Expr limit = constant(type);
        return type.is_bool() ? either(a != (b && limit), a == (b && limit)) : either(a < b + limit, a >= b + limit);
    }

    Term common_operation(const Term &a, const Term &b) {
        const double either_bound = std::max(a.bound, b.bound);
        switch (dice_.between(0, 5)) {
        case 0:
            return {either(a.value + b.value, a.value - b.value), a.bound + b.bound};
        case 1:
            return {either(a.value - b.value, a.value + b.value), a.bound + b.bound};
        case 2:
            return {either(tamed(a) * tamed(b), tamed(a) + tamed(b)), small * small};
        case 3:
            return {either(min(a.value, b.value), max(a.value, b.value)), either_bound};
        case 4:
            return {select(condition(1), a.value, b.value), either_bound};
        default: {
            // Halide puts these terms in a Func of its own, whose name varies.
            const std::optional<Planted> here = std::exchange(planter_.here, std::nullopt);
            const Halide::RDom r(-1, 3, "k" + std::to_string(sums_++));
            const Expr x = std::exchange(x_, x_ + r);
            const Expr each = term(a.value.type(), 0).value;
            x_ = x;
            planter_.here = here;
            return {either(a.value + b.value, a.value - b.value) + sum(r, each), a.bound + b.bound + 3 * small};
        }
        }
    }

    Term float_operation(const Term &a, const Term &b) {
        const Type type = a.value.type();
        const auto number = [&](double value) { return Halide::Internal::make_const(type, value); };
        // Halide 14 has no functions of 16-bit floats.
        const Expr wide = type.bits() == 16 ? Halide::cast<float>(tamed(a)) : tamed(a);
        const auto with_b = [&](const Expr &value, double bound) {
            return Term{either(cast(type, value) + b.value, cast(type, value) - b.value), bound + b.bound};
        };
        switch (dice_.between(0, 6)) {
        case 0:
            return with_b(tamed(a) / (abs(tamed(b)) + number(1)), small);
        case 1:
            return with_b(sqrt(abs(wide)), small);
        case 2:
            return with_b(exp(wide / 32), small);
        case 3:
            return with_b(log(abs(wide) + 1), small);
        case 4:
            return with_b(sin(wide / 16) * 50, small);
        case 5:
            return with_b(floor(wide), small + 1);
        default:
            return with_b(lerp(wide, cast(wide.type(), tamed(b)), 0.3F), small);
        }
    }

    Term integer_operation(const Term &a, const Term &b) {
        const Type type = a.value.type();
        const double both = a.bound + b.bound;
        switch (dice_.between(0, 5)) {
        case 0:
            return {either(a.value / b.value, a.value % b.value), both};
        case 1:
            return {either(a.value % b.value, a.value / b.value), both};
        case 2:
            return {either(a.value ^ b.value, a.value & b.value), 2 * both};
        case 3:
            return {either(a.value >> 2, a.value << 2) + b.value, 4 * both};
        case 4:
            return {cast(type, absd(a.value, b.value)), both};
        default:
            return {cast(type, saturating_cast(Halide::UInt(8), a.value)) + b.value, 255 + b.bound};
        }
    }

    Dice &dice_;
    Planter &planter_;
    std::vector<Type> types_;
    Expr x_, y_;
    bool must_read_latest_ = false;
    int sums_ = 0;
};

} // namespace test::random_parts
