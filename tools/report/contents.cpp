#include "report/contents.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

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
    return volume_of(a) != 0 && volume_of(b) != 0 &&
           volume_of(bounding_box(a, b)) <= 4 * (volume_of(a) + volume_of(b)) + 1e4;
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

void add_findings(Entry &entry, const Faults &faults) {
    entry.blamed = true;
    if (const std::optional<NonFinite> &first = faults.first_non_finite) {
        entry.findings.push_back({first->coord, std::isnan(first->value.to_double()) ? "First NaN" : "First Inf"});
    }
    if (const std::optional<Disagreement> &first = faults.disagreements.first) {
        entry.findings.push_back(
            {first->values.coord, fmt::format("Record {} has {}, and record {} has {}", first->record_a,
                                              first->values.a.text(), first->record_b, first->values.b.text())});
    }
}

// Empty for an entry that is one picture.
std::vector<Box> piece_boxes(const Entry &entry, const AxisOrder &order) {
    std::vector<Box> boxes;
    if (entry.diff != nullptr) {
        for (const auto &[in_a, in_b] : align(entry.pair, order).common_pieces()) {
            boxes.push_back(in_a.box);
        }
    } else if (entry.has_picture() && !is_one_piece(entry.pair.either())) {
        for (const Piece &piece : pieces_of(entry.pair.either())) {
            boxes.push_back(piece.box);
        }
    }
    return boxes;
}

// Records that lie far apart get a picture for each piece: the first few, and those with a finding.
void add_in_pieces(std::vector<Entry> &entries, const Entry &whole, const AxisOrder &order) {
    constexpr size_t max_pieces = 16;
    const std::vector<Box> boxes = piece_boxes(whole, order);
    if (boxes.empty()) {
        entries.push_back(whole);
    }
    for (size_t i = 0; i < boxes.size(); i++) {
        Entry piece = whole;
        piece.is_piece = true;
        piece.region = boxes[i];
        piece.name += fmt::format(" (piece {} of {})", i + 1, boxes.size());
        piece.findings.clear();
        std::copy_if(whole.findings.begin(), whole.findings.end(), std::back_inserter(piece.findings),
                     [&](const Mark &mark) { return contains(boxes[i], mark.coord); });
        piece.blamed = whole.blamed && !piece.findings.empty();
        if (i < max_pieces || !piece.findings.empty()) {
            entries.push_back(std::move(piece));
        }
    }
}

Entry unreadable_entry(const Stage &stage) {
    return lone_entry(absent_stage(stage.name, "cannot be read"), false);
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
        fail("there is nothing to show, as no stage has any values. {}", contents.headline);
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

void add_verdict(Contents &contents, const Verdict &verdict) {
    contents.clean = verdict.is_sound();
    add_notes(contents, verdict.gaps());
    if (const std::string coverage = coverage_summary(verdict.coverage); !coverage.empty()) {
        contents.notes.push_back(coverage);
    }
}

void finish(Contents &contents) {
    for (ReportFrame &frame : contents.frames) {
        for (const Entry &entry : std::exchange(frame.entries, {})) {
            add_in_pieces(frame.entries, entry, contents.options.axis_order);
        }
    }
    choose_opening(contents);
}

} // namespace

Contents contents_of_check(const Dump &dump, const CheckResult &result) {
    Contents contents{{dump.path}, headline(result), {}, {}, {}, {}};
    add_notes(contents, dump.warnings);
    add_verdict(contents, result.verdict);
    add_notes(contents, result.notes);
    std::map<const Stage *, const Faults *> faults;
    for (const Finding &found : result.findings) {
        faults[found.stage] = &found.faults;
    }
    for (const Frame &frame : dump.frames) {
        contents.frames.push_back({label_of(frame), {}});
        std::vector<Entry> &entries = contents.frames.back().entries;
        const auto add = [&](const Stage &stage) {
            entries.push_back(result.verdict.could_read(stage) ? lone_entry(stage, false) : unreadable_entry(stage));
            if (faults.count(&stage) != 0) {
                add_findings(entries.back(), *faults[&stage]);
            }
        };
        // Inputs are shown where they are blamed, or where the call failed before it had anything else.
        const bool has_stages = std::any_of(frame.stages.begin(), frame.stages.end(), std::mem_fn(&Stage::has_values));
        for (const Stage &input : frame.inputs) {
            if (faults.count(&input) != 0 || !has_stages) {
                add(input);
            }
        }
        std::for_each(frame.stages.begin(), frame.stages.end(), add);
    }
    finish(contents);
    return contents;
}

Contents contents_of_diff(const Dump &a, const Dump &b, const std::vector<FramePair> &frames, const DiffResult &result,
                          const DiffOptions &options, const Selection &selection) {
    Contents contents{{a.path, b.path}, headline(result), {}, {}, {}, options};
    add_notes(contents, a.warnings);
    add_notes(contents, b.warnings);
    add_verdict(contents, result.verdict);
    add_notes(contents, result.notes);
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
            if (!result.verdict.could_read(pair.either())) {
                entries.push_back(unreadable_entry(pair.either()));
            } else if (pair.has_both()) {
                add_compared(entries, *compared.at(pair.a));
            } else {
                entries.push_back(one_sided_entry(pair));
            }
        }
    }
    finish(contents);
    return contents;
}

} // namespace hldump::tool
