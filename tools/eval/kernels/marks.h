// What has gone wrong, or may have, on the way to a value. Each lane carries the gravest such mark,
// and a mark matters only if it reaches a stored value. So a NaN in an arm that a select did not
// take is no finding, and one that a cast swallowed is.
#pragma once

#include <map>
#include <tuple>

#include "core/box.h"
#include "ir/algorithm.h"

namespace hldump::tool::eval {

using namespace ir;

enum class Gravity : uint8_t {
    none,
    wrapping,  // an integer has left its type's range, and may yet come back
    wrapped,   // it was used before it did
    accepted,  // it comes from an Inf or an integer overflow that the user meant
    excuse,    // the value is what Halide usually gives; if the stored one differs, this is why
    doubt,     // the value holds unless a fault happened that rounding allows
    unknown,   // the value means nothing
    inherited, // the same, because a stored operand is NaN or Inf
    fault,     // the same, because of a fault that is certain
    skip,      // the same, because of an undef, for which Halide skips the store
};

enum class Cause : uint8_t {
    nan,
    inf,
    overflow,
    out_of_range,
    wrap,
    unknown_function,
    undef,
    unknown_domain,
    not_recorded,
    uncertain_index,
    wide_bound,
    undefined_operation,
    non_finite_operand, // a stored producer has a NaN or Inf, or an argument has a NaN
    infinite_argument,  // which may be a limit that does no harm; or a stored Inf that is accepted
};

// A gravity, and the event that caused it. Of two marks the greater is the graver, or the earlier.
using Mark = uint32_t;

constexpr int event_bits = 28;

constexpr Gravity gravity_of(Mark mark) {
    return static_cast<Gravity>(mark >> event_bits);
}

constexpr Mark with_gravity(Mark mark, Gravity gravity) {
    return (mark & ((1U << event_bits) - 1)) | static_cast<Mark>(gravity) << event_bits;
}

constexpr bool is_same_event(Mark a, Mark b) {
    return with_gravity(a, Gravity::none) == with_gravity(b, Gravity::none);
}

constexpr bool is_meaningless(Mark mark) {
    return gravity_of(mark) >= Gravity::unknown;
}

// For a mark that applies to only one of the things that may have happened.
constexpr Mark perhaps(Mark mark) {
    return gravity_of(mark) >= Gravity::fault ? with_gravity(mark, Gravity::unknown) : mark;
}

// The mark of a step that was taken on the strength of an earlier value. If that one is in doubt,
// the step cannot be blamed.
constexpr Mark following(Mark earlier, Mark later) {
    const Mark counted = gravity_of(earlier) == Gravity::doubt ? perhaps(later) : later;
    return is_meaningless(earlier) || earlier > counted ? earlier : counted;
}

struct Site {
    FuncId func = 0;
    uint32_t definition = 0;
    NodeId node = 0;
    Cause cause = Cause::nan;

    auto key() const {
        return std::tie(func, definition, node, cause);
    }
    bool operator<(const Site &other) const {
        return key() < other.key();
    }
    bool operator==(const Site &other) const {
        return key() == other.key();
    }
};

union Word {
    int64_t integer;
    double real;
};

// One value, as lanes.h lays it out.
struct Cell {
    Word value{}, spread{}, extra{};
    Mark mark = 0;
};

struct NamedValue {
    std::string name, value;
};

// The circumstances of one event.
struct Scene {
    Coord coord;
    std::vector<NamedValue> iteration;
    std::vector<Cell> operands;
};

// All lanes share one event for each site, except at the site that is watched.
class Events {
public:
    void restart(std::optional<Site> watched);

    Mark mark(const Site &site, Gravity gravity);
    bool wants_scene(const Site &site) const;
    Mark mark(const Site &site, Gravity gravity, Scene scene);

    const Site &site_of(Mark mark) const;
    // Null unless the site was watched.
    const Scene *scene_of(Mark mark) const;

private:
    std::vector<Site> sites_;
    std::map<Site, size_t> shared_;
    size_t latest_ = 0;
    std::map<size_t, Scene> scenes_;
    std::optional<Site> watched_;
};

// Why a value with this mark is undecided: "it depends on the extern function noise".
std::string reason_text(const Algorithm &algorithm, const Site &site);

} // namespace hldump::tool::eval
