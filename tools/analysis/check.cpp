#include "analysis/check.h"

#include <algorithm>
#include <cmath>

#include "analysis/stats.h"
#include "core/blocks.h"
#include "core/error.h"
#include "core/progress.h"
#include "core/text.h"
#include "reader/select.h"

namespace hldump::tool {
namespace {

void find_non_finite(const Values &values, StageCheck &result) {
    const Stats stats = compute_stats(values, 0);
    result.nans = stats.nans;
    result.infinities = stats.infinities;
    const Array &array = values.array;
    const uint64_t searched = stats.nans + stats.infinities == 0 ? 0 : count_of(array.box);
    for_each_block(array.box, values, nullptr, 0, searched, [&](const Block &block) {
        double reals[block_size];
        widen(array.type, block.a, block.count, reals);
        const double *found =
            std::find_if(reals, reals + block.count, [](double value) { return !std::isfinite(value); });
        if (found != reals + block.count) {
            const Coord coord = coord_at(array.box, block.index + (found - reals));
            result.first_non_finite = {coord, array.at(coord)};
        }
        return !result.first_non_finite;
    });
}

// The stitched values are the last record's, so each earlier record is compared with those.
void find_disagreements(const Stage &stage, const Values &stitched, const Tolerances &tolerances, StageCheck &result) {
    const Values last = Values::whole(stitched.array);
    std::optional<Disagreement> &first = result.first_disagreement;
    for (size_t i = 0; i + 1 < stage.record_count; i++) {
        report_progress("comparing records", i, stage.record_count);
        const Comparison comparison = compare(Values::whole(stage.record(i)), last, tolerances);
        result.disagreements += comparison.differing;
        if (comparison.first && (!first || precedes(comparison.first->coord, first->values.coord))) {
            first = {*comparison.first, i, stage.record_count - 1};
        }
    }
    while (first && !contains(stage.record(first->record_b).box, first->values.coord)) {
        first->record_b--;
    }
}

} // namespace

CheckResult check(const Dump &dump, const Tolerances &tolerances) {
    tolerances.validate();
    require_values(dump);
    CheckResult result;
    bool blames_allocation = false;
    for (const Frame &frame : dump.frames) {
        report_progress("frames", &frame - dump.frames.data(), dump.frames.size());
        if (frame.result != 0) {
            result.notes.push_back(fmt::format("{} returned the error {}", frame_text(frame), frame.result));
        }
        for (const Stage &stage : frame.stages) {
            if (!stage.has_values()) {
                if (!dump.is_capture()) {
                    result.notes.push_back(fmt::format("{} was not checked: {}", stage.name, stage.absence));
                }
                continue;
            }
            const Values values = load(stage);
            result.stages++;
            result.values += values.computed;
            StageCheck found{&frame, &stage, 0, 0, 0, std::nullopt, std::nullopt};
            if (is_float(values.array.type)) {
                find_non_finite(values, found);
            }
            if (stage.recorded > values.computed) {
                find_disagreements(stage, values, tolerances, found);
            }
            if (!found.first_non_finite && !found.first_disagreement) {
                continue;
            }
            if (may_hold_garbage(stage)) {
                result.notes.push_back(fmt::format(
                    "{} of {} looks wrong at {}, but is not blamed: it uses undef, so that may be unwritten memory",
                    stage.name, frame_text(frame), coord_text(found.first_coord())));
                continue;
            }
            blames_allocation = blames_allocation || frame.whole_allocations;
            result.findings.push_back(found);
        }
    }
    if (blames_allocation) {
        result.notes.emplace_back(
            "debug_to_file records whole allocations, which may be partly unwritten or from several "
            "calls; hldump::instrument records only what was computed");
    }
    if (dump.format == "directory" && result.findings.size() > 1) {
        result.notes.emplace_back("a directory has no pipeline order, so these are in the order of their names");
    }
    return result;
}

} // namespace hldump::tool
