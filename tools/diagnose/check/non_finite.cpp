#include "diagnose/check/non_finite.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "compare/stats.h"

namespace hldump::tool {
namespace {

// In Halide's order, until `visit` returns false.
void for_each_non_finite(const Values &values, const std::function<bool(const Coord &, bool is_nan)> &visit) {
    const Array &array = values.array;
    for_each_block(array.box, values, nullptr, 0, count_of(array.box), [&](const Block &block) {
        double reals[block_size];
        widen(array.type, block.a, block.count, reals);
        for (size_t i = 0; i < block.count; i++) {
            if (!std::isfinite(reals[i]) && !visit(coord_at(array.box, block.index + i), std::isnan(reals[i]))) {
                return false;
            }
        }
        return true;
    });
}

// Whether the stage's NaN and Inf lie where the input's coordinate lands, if the stage is a window
// of the input or a resampling of it.
bool lines_up(const Coord &coord, const Stage &input, const Finding &bad) {
    const Box &region = bad.stage->region;
    if (input.input_kind == "embedded" || region.size() != coord.size() || contains(region, coord)) {
        return true;
    }
    Box landing;
    for (size_t d = 0; d < coord.size(); d++) {
        const int64_t by_start = region[d].min - input.region[d].min, by_end = region[d].end() - input.region[d].end();
        landing.push_back({coord[d] + std::min(by_start, by_end), std::abs(by_end - by_start) + 1});
    }
    return volume_of(intersection(landing, bad.faults.non_finite_bounds)) != 0;
}

// Integers cannot show a NaN that they were computed from. Any float stage at that place would.
bool is_hidden_by_integers(const Frame &frame, const Coord &coord) {
    bool has_stages = false, is_covered = false;
    for (const Stage &stage : frame.stages) {
        has_stages = has_stages || stage.has_values();
        if (stage.has_values() && (coord.empty() || contains(stage.region, coord))) {
            if (is_float(*stage.type)) {
                return false;
            }
            is_covered = true;
        }
    }
    // A call that succeeded without a stage was filtered down to its inputs, so they are what is asked about.
    return is_covered || (!has_stages && frame.finished && frame.result == 0);
}

} // namespace

void find_non_finite(const Values &piece, Faults &faults) {
    const Stats stats = is_float(piece.array.type) ? compute_stats(piece, 0) : Stats();
    const uint64_t count = stats.nans + stats.infinities;
    faults.nans += stats.nans;
    faults.infinities += stats.infinities;
    if (count == 0) {
        return;
    }
    // Where there are many, the piece's own bounds are near enough, and far quicker.
    constexpr uint64_t most_bounded = 1 << 16;
    std::optional<NonFinite> &first = faults.first_non_finite, &other = faults.first_of_other_kind;
    bool awaits_nan = stats.nans != 0, awaits_inf = stats.infinities != 0;
    for_each_non_finite(piece, [&](const Coord &coord, bool is_nan) {
        Box place = count > most_bounded ? piece.array.box : box_at(coord);
        faults.non_finite_bounds = first ? bounding_box(std::move(faults.non_finite_bounds), place) : place;
        if (std::exchange(is_nan ? awaits_nan : awaits_inf, false)) {
            const NonFinite found = {coord, piece.array.at(coord)};
            std::optional<NonFinite> &known = first && kind_of(*first) != kind_of(found) ? other : first;
            known = known && precedes(known->coord, coord) ? known : found;
            if (first && other && precedes(other->coord, first->coord)) {
                std::swap(first, other);
            }
        }
        return count <= most_bounded || awaits_nan || awaits_inf;
    });
}

std::optional<NonFinite> guilty_value(const Frame &frame, const Stage &input, const Finding *first_bad) {
    const auto is_guilty = [&](const Coord &coord, bool is_nan) {
        if (first_bad == nullptr) {
            return is_nan && is_hidden_by_integers(frame, coord);
        }
        const Faults &faults = first_bad->faults;
        if (is_nan) {
            return faults.nans != 0 && lines_up(coord, input, *first_bad);
        }
        // A scalar that is added or multiplied in spoils every value. A limit spoils none.
        return coord.empty() ? faults.nans + faults.infinities == faults.values : lines_up(coord, input, *first_bad);
    };
    const Values values = load(input);
    std::optional<NonFinite> guilty;
    for_each_non_finite(values, [&](const Coord &coord, bool is_nan) {
        if (!is_guilty(coord, is_nan)) {
            return true;
        }
        // One within the stage's region is more surely read than one beside it.
        const bool is_surest = first_bad == nullptr || first_bad->stage->region.size() != coord.size() ||
                               contains(first_bad->stage->region, coord);
        if (!guilty || is_surest) {
            guilty = {coord, values.array.at(coord)};
        }
        return !is_surest;
    });
    return guilty;
}

} // namespace hldump::tool
