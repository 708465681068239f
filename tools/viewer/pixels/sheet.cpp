#include "viewer/pixels/sheet.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "core/blocks.h"
#include "core/parallel.h"

namespace hldump::tool {
namespace {

// How much an element deserves its cell: a grade in the high half, and its error in the low half.
using Claim = uint64_t;
enum Grade : uint64_t { in_one_side = 1, in_all_sides, tolerated, differing, infinite, not_a_number };

Claim claim_of(Grade grade, double error = 0) {
    return grade << 32 | load_as<uint64_t>(&error) >> 32;
}

int64_t cells_along(const Span &span, int64_t step) {
    return (span.extent + step - 1) / step;
}

// One side's part of a row of the box. Positions count from the start of that row.
struct SourceRow {
    int64_t begin = 0, end = 0;
    const uint8_t *data = nullptr, *mask = nullptr;
    int64_t step = 0, mask_step = 0;

    SourceRow() = default;
    SourceRow(const Values &values, const Span &across, Coord &at) {
        const Span &own = values.array.box[0];
        at[0] = std::max(across.min, own.min);
        if (at[0] >= across.end() || !contains(values.array.box, at)) {
            return;
        }
        begin = at[0] - across.min;
        end = std::min(across.end(), own.end()) - across.min;
        data = values.array.address(at);
        step = values.array.strides[0];
        mask = values.mask ? values.mask->address(at) : nullptr;
        mask_step = values.mask ? values.mask->strides[0] : 0;
    }

    bool has(int64_t x) const {
        return x >= begin && x < end && (mask == nullptr || mask[(x - begin) * mask_step] != 0);
    }
    const uint8_t *address(int64_t x) const {
        return data + (x - begin) * step;
    }
    const uint8_t *dense(int64_t x, size_t count, size_t size, uint8_t *scratch) const {
        if (step == static_cast<int64_t>(size)) {
            return address(x);
        }
        copy_elements(scratch, static_cast<int64_t>(size), address(x), step, count, size);
        return scratch;
    }
};

using SourceRows = std::array<SourceRow, 2>;

HLDUMP_KERNEL bool all_finite(const double *values, size_t count) {
    uint64_t others = 0;
    for (size_t i = 0; i < count; i++) {
        others += std::abs(values[i]) <= DBL_MAX ? 0 : 1;
    }
    return others == 0;
}

struct ClaimedCoord {
    Claim claim = 0;
    Coord coord;
};

// Fills one row of cells from the rows of elements that it stands for.
class CellRow {
public:
    CellRow(const Sides &sides, Sheet &sheet, uint64_t index)
        : sides_(sides), sheet_(sheet), width_(cells_along(sheet.box[0], sheet.steps[0])), first_cell_(index * width_),
          claims_(width_) {
        for (size_t side = 0; side < 2; side++) {
            sizes_[side] = sides.values[side] ? size_of(sides.values[side]->array.type) : 0;
        }
        block_.push_back({0, 1});
        for (size_t d = 1; d < sheet.box.size(); d++) {
            const int64_t cells = cells_along(sheet.box[d], sheet.steps[d]);
            const int64_t min = sheet.box[d].min + static_cast<int64_t>(index % cells) * sheet.steps[d];
            block_.push_back({min, std::min(sheet.steps[d], sheet.box[d].end() - min)});
            index /= cells;
        }
    }

    // Returns the row's worst NaN, Inf or difference.
    ClaimedCoord fill() {
        const bool searches = sides_.has_errors || sides_.has_non_finite[0] || sides_.has_non_finite[1];
        std::fill_n(&sheet_.flags[first_cell_], width_, missing_flags({}, 0));
        bool filled = false;
        for (uint64_t i = 0; i < count_of(block_) && (searches || !filled); i++) {
            at_ = coord_at(block_, i);
            SourceRows rows;
            for (size_t side = 0; side < 2; side++) {
                rows[side] = sides_.values[side] ? SourceRow(*sides_.values[side], sheet_.box[0], at_) : SourceRow();
            }
            filled = filled || offer_computed(rows);
            for (size_t side = 0; side < 2; side++) {
                if (sides_.has_non_finite[side]) {
                    offer_non_finite(rows, side);
                }
            }
            if (sides_.has_errors) {
                offer_errors(rows);
            }
        }
        return worst_;
    }

private:
    uint8_t missing_flags(const SourceRows &rows, int64_t x) const {
        return (sizes_[0] != 0 && !rows[0].has(x) ? missing_in_a : 0) |
               (sizes_[1] != 0 && !rows[1].has(x) ? missing_in_b : 0);
    }

    void offer(const SourceRows &rows, int64_t x, int64_t cell, Claim claim) {
        if (claim <= claims_[cell]) {
            return;
        }
        claims_[cell] = claim;
        uint8_t &flags = sheet_.flags[first_cell_ + cell];
        flags = (flags & cell_differs) | missing_flags(rows, x);
        for (size_t side = 0; side < 2; side++) {
            if (rows[side].has(x)) {
                std::memcpy(&sheet_.elements[side][(first_cell_ + cell) * sizes_[side]], rows[side].address(x),
                            sizes_[side]);
            }
        }
        if (claim >= claim_of(differing) && claim > worst_.claim) {
            at_[0] = sheet_.box[0].min + x;
            worst_ = {claim, at_};
        }
    }

    // Returns whether every cell now has a value from each side.
    bool offer_computed(const SourceRows &rows) {
        const int64_t step = sheet_.steps[0], extent = sheet_.box[0].extent;
        const Claim full = claim_of(in_all_sides);
        bool filled = true;
        for (int64_t cell = 0; cell < width_; cell++) {
            for (int64_t x = cell * step; x < std::min((cell + 1) * step, extent) && claims_[cell] < full; x++) {
                if (rows[0].has(x) || rows[1].has(x)) {
                    offer(rows, x, cell, missing_flags(rows, x) == 0 ? full : claim_of(in_one_side));
                }
            }
            filled = filled && claims_[cell] >= full;
        }
        return filled;
    }

    void offer_non_finite(const SourceRows &rows, size_t side) {
        const SourceRow &row = rows[side];
        uint8_t scratch[block_size * sizeof(double)];
        double reals[block_size];
        for (int64_t start = row.begin; start < row.end; start += block_size) {
            const int64_t count = std::min<int64_t>(block_size, row.end - start);
            widen(sides_.values[side]->array.type, row.dense(start, count, sizes_[side], scratch), count, reals);
            if (all_finite(reals, count)) {
                continue;
            }
            for (int64_t i = 0, x = start; i < count; i++, x++) {
                if (!std::isfinite(reals[i]) && row.has(x)) {
                    offer(rows, x, x / sheet_.steps[0], claim_of(std::isnan(reals[i]) ? not_a_number : infinite));
                }
            }
        }
    }

    void offer_errors(const SourceRows &rows) {
        const Type type_a = sides_.values[0]->array.type, type_b = sides_.values[1]->array.type;
        const int64_t end = std::min(rows[0].end, rows[1].end);
        uint8_t scratch[2][block_size * sizeof(double)];
        double errors[block_size];
        bool differs[block_size];
        for (int64_t start = std::max(rows[0].begin, rows[1].begin); start < end; start += block_size) {
            const size_t count = std::min<int64_t>(block_size, end - start);
            const Block block{0, count, rows[0].dense(start, count, sizes_[0], scratch[0]),
                              rows[1].dense(start, count, sizes_[1], scratch[1])};
            if (type_a == type_b && std::memcmp(block.a, block.b, count * sizes_[0]) == 0) {
                continue;
            }
            compare_each(type_a, type_b, block, sides_.tolerances, errors, differs);
            int64_t cell = start / sheet_.steps[0];
            for (size_t i = 0; i < count; i++) {
                const int64_t x = start + static_cast<int64_t>(i);
                cell += x == (cell + 1) * sheet_.steps[0] ? 1 : 0;
                if ((differs[i] || errors[i] > 0) && rows[0].has(x) && rows[1].has(x)) {
                    sheet_.flags[first_cell_ + cell] |= differs[i] ? cell_differs : 0;
                    offer(rows, x, cell, claim_of(differs[i] ? differing : tolerated, errors[i]));
                }
            }
        }
    }

    const Sides &sides_;
    Sheet &sheet_;
    std::array<size_t, 2> sizes_{};
    int64_t width_;
    uint64_t first_cell_;
    std::vector<Claim> claims_;
    Box block_; // the starts of its rows of elements
    Coord at_;
    ClaimedCoord worst_;
};

std::vector<Coord> spread_sites(std::vector<ClaimedCoord> sites) {
    constexpr size_t max_sites = 32;
    constexpr int64_t least_distance = 16;
    std::stable_sort(sites.begin(), sites.end(),
                     [](const ClaimedCoord &a, const ClaimedCoord &b) { return a.claim > b.claim; });
    std::vector<Coord> kept;
    for (const ClaimedCoord &site : sites) {
        const auto is_near = [&](const Coord &other) {
            return std::abs(other[0] - site.coord[0]) < least_distance &&
                   std::abs(other[1] - site.coord[1]) < least_distance &&
                   std::equal(other.begin() + 2, other.end(), site.coord.begin() + 2);
        };
        if (site.claim != 0 && kept.size() < max_sites && std::none_of(kept.begin(), kept.end(), is_near)) {
            kept.push_back(site.coord);
        }
    }
    return kept;
}

} // namespace

uint64_t count_cells(const Box &box, const Coord &steps) {
    uint64_t cells = 1;
    for (size_t d = 0; d < box.size(); d++) {
        cells *= cells_along(box[d], steps[d]);
    }
    return cells;
}

Sheet take_sheet(const Sides &sides, const Box &box, const Coord &steps) {
    const uint64_t cells = count_cells(box, steps);
    Sheet sheet{box, steps, {}, std::vector<uint8_t>(cells), {}};
    for (size_t side = 0; side < 2; side++) {
        sheet.elements[side].resize(sides.values[side] ? cells * size_of(sides.values[side]->array.type) : 0);
    }
    std::vector<ClaimedCoord> sites(cells / cells_along(box[0], steps[0]));
    parallel_for("reducing", sites.size(), [&](size_t row) { sites[row] = CellRow(sides, sheet, row).fill(); });
    sheet.sites = spread_sites(std::move(sites));
    if (std::all_of(sheet.flags.begin(), sheet.flags.end(), [](uint8_t flags) { return flags == 0; })) {
        sheet.flags.clear();
    }
    return sheet;
}

} // namespace hldump::tool
