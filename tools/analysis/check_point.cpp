#include "analysis/check_point.h"

#include "interpreter/bounds.h"

namespace hldump::tool {
namespace {

using interpreter::FuncId;

// For the Func, and for each stored one that it is made from.
std::map<FuncId, Box, std::greater<>> windows_for(const interpreter::Run &run, FuncId root, const Coord &coord) {
    // Rounding may move an index a little.
    constexpr int64_t margin = 2;
    std::map<FuncId, Box, std::greater<>> windows = {{root, box_at(coord)}};
    for (const auto &[id, window] : windows) {
        if (id != root && run.stored(id, 0) != nullptr) {
            continue;
        }
        for (interpreter::Need &need : footprint_of(run, id, window, run.func(id).definitions.size(), true).needs) {
            for (Span &span : need.box) {
                span = {span.min - margin, span.extent + 2 * margin};
            }
            Box &known = windows.try_emplace(need.read->func, need.box).first->second;
            known = bounding_box(known, need.box);
        }
    }
    return windows;
}

void crop(Stage &stage, const Box &window) {
    std::vector<Array> records;
    stage.recorded = 0;
    for (size_t i = 0; i < stage.record_count; i++) {
        const Array record = stage.record(i);
        if (const Box part = intersection(record.box, window); volume_of(part) != 0) {
            stage.region = records.empty() ? part : bounding_box(stage.region, part);
            stage.recorded += count_of(part);
            records.push_back(record.cropped(part));
        }
    }
    stage.record_count = records.size();
    stage.record = [records](size_t i) { return records[i]; };
}

} // namespace

std::optional<interpreter::Culprit> check_point(Interpreters &interpreters, const Frame &frame,
                                                const interpreter::Run &run, interpreter::Element element,
                                                const Coord &coord, bool wraps) {
    const auto windows = windows_for(run, element.func, coord);
    Frame nearby = frame.before_selection ? *frame.before_selection : frame;
    for (Stage &stage : nearby.stages) {
        const std::optional<interpreter::Element> own = run.algorithm.find_stage(stage.name);
        const auto window = own ? windows.find(own->func) : windows.end();
        if (window != windows.end() && stage.has_values()) {
            Stage part = stage;
            crop(part, window->second);
            stage = part.has_values() ? part : stage;
        }
    }
    const interpreter::Verdict verdict = verify(*interpreters.run_of(nearby), element.func, {wraps})[element.index];
    return verdict.culprits.empty() ? std::nullopt : std::optional(verdict.culprits[0]);
}

} // namespace hldump::tool
