#include "report/section.h"

#include <algorithm>
#include <cmath>

#include "analysis/table.h"
#include "core/error.h"
#include "core/text.h"
#include "report/budget.h"
#include "report/markup.h"
#include "report/outlines.h"
#include "report/palette.h"
#include "report/sheet.h"

namespace hldump::tool {
namespace {

Json range_json(const Stats &stats, bool in_colour) {
    const Range range = automatic_range(stats, in_colour);
    return Json::array({range.low, range.high});
}

// Figures are text, since JSON's numbers hold neither 64-bit integers nor Inf.
Json side_json(const Stage &stage, const Box &region, const Stats &stats) {
    const auto extreme = [](const std::optional<Scalar> &value) {
        return !value ? "-" : is_float(value->type) ? rounded(value->to_double(), 6) : value->text();
    };
    return {{"type", name_of(*stage.type)},
            {"region", box_text(region)},
            {"records", stage.record_count},
            {"computed", stats.count},
            {"min", extreme(stats.min)},
            {"max", extreme(stats.max)},
            {"mean", stats.min ? rounded(stats.mean, 6) : "-"},
            {"deviation", stats.min ? rounded(stats.deviation, 6) : "-"},
            {"zeros", stats.zeros},
            {"nan", stats.nans},
            {"inf", stats.infinities}};
}

Json comparison_json(const StageDiff &stage) {
    const Comparison &found = stage.comparison;
    const bool floats = is_float(*stage.pair.a->type) && is_float(*stage.pair.b->type);
    return {{"compared", found.compared},
            {"differing", found.differing},
            {"largest", std::min(found.max_absolute, std::numeric_limits<double>::max())},
            {"absolute", rounded(found.max_absolute, 4)},
            {"relative", rounded(found.max_relative, 4)},
            {"ulp", floats ? rounded(found.max_ulp, 10) : "-"},
            {"psnr", stage.psnr == HUGE_VAL ? "-" : fmt::format("{:.1f} dB", stage.psnr)}};
}

class SectionMaker {
public:
    SectionMaker(const Entry &entry, std::string id, Json &description)
        : entry_(entry), id_(std::move(id)), description_(description), axes_(entry.region),
          box_(axes_.arrange(entry.region)) {
    }

    Section make(const DiffOptions &options, uint64_t room) {
        description_.update({{"rank", entry_.region.size()},
                             {"order", axes_.order()},
                             {"colour", axes_.has_colour()},
                             {"findings", Json::array()},
                             {"patches", Json::array()}});
        for (const Mark &finding : entry_.findings) {
            add_finding(axes_.arrange(finding.coord), finding.text);
        }
        load_sides(options);
        const bool fits = whole_size(entry_) <= room;
        room -= text_size(entry_);
        const uint64_t values_size = whole_size(entry_) - text_size(entry_) - outlines_size(entry_);
        room -= add_outlines(fits ? room : std::max(room / 3, room - std::min(room, values_size)));
        add_values(room, values_size <= room);
        description_["reduction"] = section_.reduction;
        return std::move(section_);
    }

private:
    void load_sides(const DiffOptions &options) {
        const StagePair pair = entry_.pair;
        std::array<std::optional<Stage>, 2> stages;
        if (entry_.diff != nullptr) {
            Aligned aligned = align(pair, options.axis_order);
            stages = {std::move(aligned.a), std::move(aligned.b)};
            sides_.has_errors = entry_.diff->comparison.differing != 0 || entry_.diff->comparison.max_absolute != 0;
            sides_.tolerances = options.tolerances;
            description_["comparison"] = comparison_json(*entry_.diff);
        } else {
            stages[pair.in_a() ? 0 : 1] = pair.either();
        }
        description_["sides"] = Json::array({nullptr, nullptr});
        Stats both;
        for (size_t side = 0; side < 2; side++) {
            if (!stages[side]) {
                continue;
            }
            const Stage &stage = *stages[side];
            const Piece piece = entry_.is_piece ? piece_within(stage, entry_.region) : pieces_of(stage)[0];
            const Values values = load(stage, piece);
            const Stats stats = compute_stats(values, 0);
            if (stats.min) {
                both.min = both.min && both.min->to_double() <= stats.min->to_double() ? both.min : stats.min;
                both.max = both.max && both.max->to_double() >= stats.max->to_double() ? both.max : stats.max;
            }
            description_["sides"][side] = side_json(stage, piece.box, stats);
            outlines_[side] = arranged_outlines(stage, piece, axes_);
            sides_.has_non_finite[side] = stats.nans + stats.infinities != 0;
            sides_.values[side] = axes_.arrange(values);
        }
        description_.update({{"range", range_json(both, false)}, {"colourRange", range_json(both, true)}});
    }

    // Returns the size that they took.
    uint64_t add_outlines(uint64_t room) {
        const double share = std::min(1.0, static_cast<double>(room) / static_cast<double>(outlines_size(entry_)));
        uint64_t size = 0, all = 0, kept = 0;
        for (size_t side = 0; side < 2; side++) {
            std::vector<Box> &boxes = outlines_[side];
            all += boxes.size();
            keep_nearest(boxes, static_cast<size_t>(share * static_cast<double>(boxes.size())),
                         sites_.empty() ? mins_of(box_) : sites_[0]);
            kept += boxes.size();
            const std::vector<uint8_t> packed = pack_outlines(boxes);
            description_["outlines"].push_back(add_bytes(packed));
            size += packed.size();
        }
        if (kept < all) {
            note_reduction(fmt::format("outlines for {} of {}", grouped(kept), counted(all, "record")));
        }
        return encoded_size(size);
    }

    void add_values(uint64_t room, bool whole) {
        const bool has_sites =
            !sites_.empty() || sides_.has_errors || sides_.has_non_finite[0] || sides_.has_non_finite[1];
        const uint64_t patch_room = whole || !has_sites ? 0 : std::min(room / 2, std::max<uint64_t>(room / 8, 8000));
        const Coord steps =
            whole ? Coord(box_.size(), 1)
                  : choose_steps(box_, axes_.has_colour(), (room - patch_room) / 4 * 3 / cell_size(entry_));
        const Sheet sheet = take_sheet(sides_, box_, steps);
        description_["sheet"] = add_sheet(sheet);
        if (!sheet.sites.empty() && std::find(sites_.begin(), sites_.end(), sheet.sites[0]) == sites_.end()) {
            add_finding(sheet.sites[0], describe_worst(sheet.sites[0]));
        }
        if (count_cells(box_, steps) == count_of(box_)) {
            return;
        }
        sites_.insert(sites_.end(), sheet.sites.begin(), sheet.sites.end());
        const size_t patches = add_patches(patch_room);
        note_reduction(fmt::format("one value for each block of {}{}", fmt::join(axes_.restore(steps), "x"),
                                   patches == 0 ? "" : ", and every value around " + counted(patches, "finding")));
    }

    std::string describe_worst(const Coord &site) const {
        for (size_t side = 0; side < 2; side++) {
            const std::optional<Values> &values = sides_.values[side];
            if (values && values->has(site) && !std::isfinite(values->array.at(site).to_double())) {
                return values->array.at(site).text() + (entry_.diff == nullptr ? "" : side == 0 ? " in A" : " in B");
            }
        }
        return "Largest difference";
    }

    // Each patch takes up to a third of the room that is left, so the first findings get the most.
    size_t add_patches(uint64_t room) {
        const uint64_t overhead = 250 + 40 * box_.size();
        std::vector<Box> patches;
        for (const Coord &site : sites_) {
            if (std::any_of(patches.begin(), patches.end(), [&](const Box &patch) { return contains(patch, site); })) {
                continue;
            }
            for (int64_t reach = patches.empty() ? 128 : 32; reach >= 1; reach /= 2) {
                const Box patch = box_around(site, reach);
                const uint64_t size = encoded_size(count_of(patch) * cell_size(entry_)) + overhead;
                if (size <= (reach == 1 ? room : room / 3)) {
                    room -= size;
                    patches.push_back(patch);
                    description_["patches"].push_back(add_sheet(take_sheet(sides_, patch, Coord(patch.size(), 1))));
                    break;
                }
            }
        }
        return patches.size();
    }

    Box box_around(const Coord &site, int64_t reach) const {
        Box patch = box_;
        for (size_t axis = 0; axis < patch.size(); axis++) {
            if (axis < 2) {
                patch[axis] = {site[axis] - reach, 2 * reach + 1};
            } else if (axis > 2 || !axes_.has_colour()) {
                patch[axis] = {site[axis], 1};
            }
        }
        return intersection(patch, box_);
    }

    void add_finding(const Coord &site, const std::string &text) {
        sites_.push_back(site);
        description_["findings"].push_back({{"at", site}, {"text", text}});
    }

    Json add_sheet(const Sheet &sheet) {
        return {{"min", mins_of(sheet.box)},
                {"extent", extents_of(sheet.box)},
                {"step", sheet.steps},
                {"values", Json::array({add_bytes(sheet.elements[0]), add_bytes(sheet.elements[1])})},
                {"flags", add_bytes(sheet.flags)}};
    }

    Json add_bytes(const std::vector<uint8_t> &bytes) {
        return append_bytes(section_.html, fmt::format("{}-{}", id_, blobs_++), bytes);
    }

    void note_reduction(const std::string &text) {
        section_.reduction = section_.reduction.empty() ? text : text + "; " + section_.reduction;
    }

    const Entry &entry_;
    const std::string id_;
    Json &description_;
    const Axes axes_;
    const Box box_; // this and what follows are in picture order
    Sides sides_;
    std::array<std::vector<Box>, 2> outlines_;
    std::vector<Coord> sites_;
    Section section_;
    size_t blobs_ = 0;
};

} // namespace

Section make_section(const Entry &entry, size_t frame, size_t place, const DiffOptions &options, uint64_t room) {
    Json description = {
        {"frame", frame}, {"place", place}, {"name", printable(entry.name)}, {"remark", printable(entry.remark)}};
    Section section;
    if (entry.has_picture()) {
        description.update({{"blamed", entry.blamed}, {"opens", entry.opens}});
        section = SectionMaker(entry, fmt::format("d{}-{}", frame, place), description).make(options, room);
    }
    append_json(section.html, "stage-data", description);
    return section;
}

} // namespace hldump::tool
