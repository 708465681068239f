#include "report/contents.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/explain.h"
#include "core/error.h"

namespace hldump::tool {
namespace {

std::string label_of(const Frame &frame) {
    const std::string ending = !frame.finished     ? " (unfinished)"
                               : frame.result != 0 ? fmt::format(" (returned {})", frame.result)
                                                   : "";
    return fmt::format("frame {}{}{}{}", frame.number, frame.pipeline.empty() ? "" : " of ", frame.pipeline, ending);
}

Entry lone_entry(const Stage &stage, bool is_b) {
    Entry entry;
    entry.name = stage.name;
    entry.region = stage.region;
    if (stage.has_values()) {
        (is_b ? entry.pair.b : entry.pair.a) = &stage;
    }
    entry.remark = !stage.has_values() ? stage.absence : !entry.has_picture() ? "empty" : "";
    return entry;
}

Entry one_sided_entry(StagePair pair) {
    Entry entry = lone_entry(pair.in_b() ? *pair.b : pair.either(), pair.in_b());
    if (entry.has_picture()) {
        entry.remark = pair.in_b() ? "only in B" : "only in A";
    }
    return entry;
}

// Those of a frame that only one run has.
std::vector<StagePair> unpaired_stages(const FramePair &frame, const Selection &selection) {
    std::vector<StagePair> pairs;
    for (const Stage &stage : frame.either().stages) {
        if (selection.stages.empty() || match_names(selection.stages, {stage.name})[0]) {
            pairs.push_back(frame.a != nullptr ? StagePair{&stage, nullptr} : StagePair{nullptr, &stage});
        }
    }
    return pairs;
}

// Boxes with permuted axes, or far apart, would be lost in the box that bounds them.
bool can_overlay(const Box &a, const Box &b) {
    double bounded = 1;
    for (const Span &span : bounding_box(a, b)) {
        bounded *= static_cast<double>(span.extent);
    }
    return count_of(a) != 0 && count_of(b) != 0 &&
           bounded <= 4.0 * static_cast<double>(count_of(a) + count_of(b)) + 1e4;
}

void add_first_difference(Entry &entry, const StageDiff &stage) {
    if (const std::optional<Difference> &first = stage.comparison.first) {
        entry.findings.push_back(
            {first->coord, fmt::format("First difference: {} in A, {} in B", first->a.text(), first->b.text())});
    }
}

void add_compared(std::vector<Entry> &entries, const StageDiff &stage) {
    if (!can_overlay(stage.region_a, stage.region_b)) {
        for (const bool is_b : {false, true}) {
            Entry &entry = entries.emplace_back(lone_entry(is_b ? *stage.pair.b : *stage.pair.a, is_b));
            entry.remark = entry.has_picture() ? fmt::format("{} alone: the regions hardly overlap", is_b ? "B" : "A")
                                               : entry.remark;
            entry.blamed = stage.blamed;
            if (entry.region == (is_b ? stage.region_b : stage.region_a)) {
                add_first_difference(entry, stage);
            }
        }
        return;
    }
    Entry &entry = entries.emplace_back();
    entry.name = pair_name(stage.pair);
    entry.pair = stage.pair;
    entry.region = bounding_box(stage.region_a, stage.region_b);
    entry.diff = &stage;
    entry.blamed = stage.blamed;
    add_first_difference(entry, stage);
}

void add_findings(Entry &entry, const StageCheck &found) {
    entry.blamed = true;
    if (found.first_non_finite) {
        entry.findings.push_back({found.first_non_finite->coord,
                                  std::isnan(found.first_non_finite->value.to_double()) ? "First NaN" : "First Inf"});
    }
    if (const std::optional<Disagreement> &first = found.first_disagreement) {
        entry.findings.push_back(
            {first->values.coord, fmt::format("Record {} has {}, and record {} has {}", first->record_a,
                                              first->values.a.text(), first->record_b, first->values.b.text())});
    }
}

// The first stage that is blamed, or else the last picture of the first frame that has any.
void choose_opening(Contents &contents) {
    Entry *fallback = nullptr;
    for (ReportFrame &frame : contents.frames) {
        const bool may_fall_back = fallback == nullptr;
        for (Entry &entry : frame.entries) {
            if (entry.has_picture() && entry.blamed) {
                entry.opens = true;
                return;
            }
            fallback = may_fall_back && entry.has_picture() ? &entry : fallback;
        }
    }
    if (fallback == nullptr) {
        fail("there is nothing to show: no stage has any values");
    }
    fallback->opens = true;
}

void add_notes(Contents &contents, const std::vector<std::string> &notes) {
    constexpr size_t max_notes = 20;
    const size_t listed = std::min(notes.size(), max_notes);
    contents.notes.insert(contents.notes.end(), notes.begin(), notes.begin() + listed);
    if (listed < notes.size()) {
        contents.notes.push_back(fmt::format("and {} more like those", notes.size() - listed));
    }
}

} // namespace

Contents contents_of_check(const Dump &dump, const CheckResult &result) {
    Contents contents{{dump.path}, headline(result), result.findings.empty(), {}, {}, {}};
    add_notes(contents, dump.warnings);
    add_notes(contents, result.notes);
    auto found = result.findings.begin();
    for (const Frame &frame : dump.frames) {
        contents.frames.push_back({label_of(frame), {}});
        for (const Stage &stage : frame.stages) {
            Entry &entry = contents.frames.back().entries.emplace_back(lone_entry(stage, false));
            if (found != result.findings.end() && found->stage == &stage) {
                add_findings(entry, *found++);
            }
        }
    }
    choose_opening(contents);
    return contents;
}

Contents contents_of_diff(const Dump &a, const Dump &b, const std::vector<FramePair> &frames, const DiffResult &result,
                          const DiffOptions &options, const Selection &selection) {
    Contents contents{{a.path, b.path}, headline(result), result.equal, {}, {}, options};
    for (const std::vector<std::string> *notes : {&a.warnings, &b.warnings, &result.gaps, &result.notes}) {
        add_notes(contents, *notes);
    }
    if (!result.likely_axis_order.empty()) {
        contents.notes.push_back(
            fmt::format("B's axes look permuted; try --permute {}", fmt::join(result.likely_axis_order, ",")));
    }
    std::map<const Stage *, const StageDiff *> compared;
    for (const StageDiff &stage : result.stages) {
        compared[stage.pair.a] = &stage;
    }
    for (const FramePair &frame : frames) {
        if (frame.a == nullptr && frame.b == nullptr) {
            continue;
        }
        const bool named_by_b = frame.a == nullptr || (frame.b != nullptr && frame.a->pipeline.empty());
        contents.frames.push_back({label_of(named_by_b ? *frame.b : *frame.a), {}});
        std::vector<Entry> &entries = contents.frames.back().entries;
        const bool is_paired = frame.a != nullptr && frame.b != nullptr;
        for (const StagePair pair : is_paired ? frame.stages : unpaired_stages(frame, selection)) {
            if (pair.has_both()) {
                add_compared(entries, *compared.at(pair.a));
            } else {
                entries.push_back(one_sided_entry(pair));
            }
        }
    }
    choose_opening(contents);
    return contents;
}

} // namespace hldump::tool
