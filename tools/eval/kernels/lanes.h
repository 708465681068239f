// The values of one node at a row of coordinates. Each is a range, since Halide may reassociate,
// fuse and approximate floats, and an integer made from a float inherits the doubt.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>

#include "eval/kernels/marks.h"
#include "ir/types.h"

namespace hldump::tool::eval {

// Enough to outweigh the cost of starting an operation, and few enough for its planes to stay in the cache.
constexpr size_t max_lanes = 512;

//          value        spread                    extra
// float    the middle   the radius                what the sum of its terms' magnitudes exceeds its own by
// Inf      itself       0                         the least that it would have been, had it not overflowed
// integer  the least    how far above the most    how many times 2^64 to add, where nothing wraps
enum Plane : size_t { value_plane, spread_plane, extra_plane, plane_count };

struct IntegerRange {
    Int128 low, high;
};

inline IntegerRange integer_range(Type type, const Cell &cell) {
    const int64_t bits = cell.value.integer;
    const Int128 in_word = type == Type::u64 ? Int128{static_cast<uint64_t>(bits)} : Int128{bits};
    const UInt128 low = static_cast<UInt128>(in_word) + (static_cast<UInt128>(cell.extra.integer) << 64);
    return {static_cast<Int128>(low), static_cast<Int128>(low + static_cast<uint64_t>(cell.spread.integer))};
}

inline Cell integer_cell(Type type, IntegerRange range, Mark mark) {
    const auto low = static_cast<UInt128>(range.low);
    Cell cell{{static_cast<int64_t>(low)}, {}, {}, mark};
    cell.extra.integer = static_cast<int64_t>((low - static_cast<UInt128>(integer_range(type, cell).low)) >> 64);
    cell.spread.integer = static_cast<int64_t>(std::min<UInt128>(static_cast<UInt128>(range.high) - low, UINT64_MAX));
    return cell;
}

inline Cell real_cell(double value, double radius, double excess, Mark mark) {
    Cell cell;
    cell.value.real = value;
    cell.spread.real = radius;
    cell.extra.real = excess;
    cell.mark = mark;
    return cell;
}

// The smallest range that holds both, for a value that may be either.
Cell either(Type type, const Cell &a, const Cell &b);

// Whether all of `inner` is in the range of `outer`.
bool is_within(Type type, const Cell &inner, const Cell &outer);

// The largest power of two of which an exact float is a multiple, or 0.
double grain_of(Type type, const Cell &cell);

// "3", "0.5", or "3 to 4" where rounding matters.
std::string cell_text(Type type, const Cell &cell);

// A view of up to max_lanes cells.
struct Lanes {
    enum class Form : uint8_t {
        varying,
        uniform, // the first lane stands for all
        ramp,    // base + lane * step, exactly and with no mark
    };

    Form form = Form::ramp;
    int64_t base = 0, step = 0;
    size_t filled = 0; // how many lanes the planes hold, unless they are varying
    // Null stands for zeros.
    std::array<const Word *, plane_count> planes{};
    const Mark *marks = nullptr;
    // At most how many terms a compiler may take a float to be the sum of.
    double terms = 1;
    // A power of two of which every float is a multiple, or 0. Sums and products of few such grains are exact.
    double grain = 0;

    static Lanes ramp(int64_t base, int64_t step = 0) {
        return {Form::ramp, base, step};
    }

    bool is_ramp() const {
        return form == Form::ramp;
    }
    bool is_uniform() const {
        return form == Form::uniform || (form == Form::ramp && step == 0);
    }
    bool is_exact() const {
        return planes[spread_plane] == nullptr;
    }

    // Those from this one on are all zeros.
    size_t planes_in_use() const {
        return planes[extra_plane] != nullptr ? 3 : is_exact() ? 1 : 2;
    }

    // The planes must be filled.
    const Word *plane(size_t index) const {
        alignas(64) static constexpr Word zeros[max_lanes] = {};
        return planes[index] != nullptr ? planes[index] : zeros;
    }

    Mark mark(size_t lane) const {
        return marks == nullptr ? 0 : marks[form == Form::varying ? lane : 0];
    }

    Cell cell(size_t lane) const {
        if (form == Form::ramp) {
            return {{base + static_cast<int64_t>(lane) * step}};
        }
        lane = form == Form::varying ? lane : 0;
        return {planes[value_plane][lane], plane(spread_plane)[lane], plane(extra_plane)[lane], mark(lane)};
    }
};

// Where each plane of a row may be written.
using Room = std::array<Word *, plane_count>;

// Lanes with room of their own, though their planes may also point into a region that outlasts them.
class Register : public Lanes {
public:
    // Leaves the room as it is, so that unused parts of it cost nothing.
    Register() { // NOLINT(modernize-use-equals-default)
    }
    Register(const Register &) = delete;
    Register &operator=(const Register &) = delete;

    // Used in place of its own room, where not null.
    Room lent{};

    void view(const Lanes &lanes) {
        static_cast<Lanes &>(*this) = lanes;
    }

    void set_ramp(int64_t first, int64_t increment = 0) {
        reset(Form::ramp);
        base = first;
        step = increment;
    }

    // Begins varying lanes that are exact and unmarked. Their values are still to be written.
    Word *start() {
        reset(Form::varying);
        return fresh(value_plane);
    }

    // A plane, every lane of which is still to be written.
    Word *fresh(size_t index) {
        Word *home = lent[index] != nullptr ? lent[index] : room_[index];
        planes[index] = home;
        return home;
    }
    Mark *fresh_marks() {
        marks = mark_room_;
        return mark_room_;
    }

    // A plane that keeps what its first `count` lanes held.
    Word *editable(size_t index, size_t count) {
        const Word *held = plane(index);
        Word *home = fresh(index);
        if (held != home) {
            std::memcpy(home, held, count * sizeof(Word));
        }
        return home;
    }
    Mark *editable_marks(size_t count);

    // Replaces one of `count` varying lanes.
    void put(size_t lane, const Cell &cell, size_t count);
    void set_uniform(Type type, const Cell &cell);
    // The first lane stands for all.
    void make_uniform(Type type);
    // Keeps no pointer into `from`.
    void copy(const Lanes &from, size_t count);

    // Makes the planes hold `count` lanes, whatever the form.
    void fill(size_t count) {
        if (form != Form::varying && filled < count) {
            spell_out(count);
        }
    }

private:
    // Field by field, since copying a Lanes that was just built stalls the processor at every step.
    void reset(Form new_form) {
        form = new_form;
        base = step = 0;
        filled = 0;
        planes[value_plane] = planes[spread_plane] = planes[extra_plane] = nullptr;
        marks = nullptr;
        terms = 1;
        grain = 0;
    }
    void spell_out(size_t count);

    alignas(64) Word room_[plane_count][max_lanes];
    Mark mark_room_[max_lanes];
};

} // namespace hldump::tool::eval
