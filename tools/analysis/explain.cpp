#include "analysis/explain.h"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include "core/text.h"

namespace hldump::tool {
namespace {

constexpr size_t max_listed_remarks = 10;
constexpr size_t max_listed_findings = 40;
constexpr size_t max_tabled_frames = 3;

std::string place_text(const Frame &frame, const std::string &stage, const Coord &coord) {
    return fmt::format("{} at {}{}", stage, coord_text(coord),
                       frame.pipeline.empty() ? "" : ", in " + frame_text(frame));
}

void write_remarks(Text &text, const char *label, const std::vector<std::string> &remarks, Tone tone) {
    for (size_t i = 0; i < std::min(remarks.size(), max_listed_remarks); i++) {
        text.line(fmt::format("{}: {}", label, remarks[i]), tone);
    }
    if (remarks.size() > max_listed_remarks) {
        text.line(fmt::format("{}: and {} more, which --json lists", label, remarks.size() - max_listed_remarks), tone);
    }
}

std::string disagreement_text(const Disagreement &found) {
    return fmt::format("record {} has {}, and record {} has {}", found.record_a, found.values.a.text(), found.record_b,
                       found.values.b.text());
}

// Whole numbers in full, since errors of integers and in ULPs are counts.
std::string error_text(double error) {
    return error == std::floor(error) && error < 1e9 ? grouped(static_cast<uint64_t>(error)) : rounded(error, 3);
}

void add_diff_row(Table &table, const StageDiff &stage) {
    const StagePair pair = stage.pair;
    if (!pair.has_both()) {
        const bool in_a = pair.in_a();
        const Stage *other = in_a ? pair.b : pair.a;
        table.add({pair_name(pair),
                   fmt::format("only in {}{}", in_a ? "A" : "B",
                               other == nullptr ? "" : fmt::format(" ({}: {})", in_a ? "B" : "A", other->absence))},
                  Tone::faint);
        return;
    }
    const Comparison &found = stage.comparison;
    const bool floats = is_float(*pair.a->type) && is_float(*pair.b->type);
    table.add({pair_name(pair), grouped(found.compared),
               percentage(found.compared, stage.computed_a + stage.computed_b - found.compared),
               grouped(found.differing), grouped(found.non_finite), error_text(found.max_absolute),
               rounded(found.max_relative, 3), floats ? error_text(found.max_ulp) : "-",
               stage.psnr == HUGE_VAL ? "-" : fmt::format("{:.1f} dB", stage.psnr)},
              stage.blamed ? Tone::bad : Tone::plain);
}

void write_diff_tables(const DiffResult &result, Text &text) {
    std::set<const Frame *> frames, differing;
    std::vector<std::string> differing_names;
    for (const StageDiff &stage : result.stages) {
        frames.insert(stage.frame.a);
        if (stage.blamed && differing.insert(stage.frame.a).second) {
            differing_names.push_back(frame_text(stage.named_frame()));
        }
    }
    const Frame *featured = result.stages.empty() ? nullptr : result.stages[result.first.value_or(0)].frame.a;
    for (auto stage = result.stages.begin(); stage != result.stages.end();) {
        const StageDiff &first = *stage;
        Table table("<>>>>>>>>");
        table.add({"stage", "compared", "covered", "differ", "NaN/Inf", "max abs", "max rel", "max ULP", "PSNR"},
                  Tone::heading);
        for (; stage != result.stages.end() && stage->frame.a == first.frame.a; ++stage) {
            add_diff_row(table, *stage);
        }
        if (frames.size() <= max_tabled_frames || first.frame.a == featured) {
            text.line();
            if (frames.size() > 1) {
                text.line(frame_text(first.named_frame()), Tone::heading);
            }
            table.write(text);
        }
    }
    if (frames.size() > max_tabled_frames) {
        text.line();
        text.line(fmt::format("Of {} frames, these differ: {}. --frame shows another.", frames.size(),
                              name_list(differing_names)));
    }
}

} // namespace

std::string pair_name(StagePair pair) {
    const bool renamed = pair.a != nullptr && pair.b != nullptr && pair.a->name != pair.b->name;
    return renamed ? fmt::format("{} / {}", pair.a->name, pair.b->name) : pair.either().name;
}

std::string headline(const CheckResult &result) {
    if (result.findings.empty()) {
        return fmt::format("Clean: no NaN, Inf or disagreeing records in {} of {}.", counted(result.values, "value"),
                           counted(result.stages, "stage"));
    }
    const StageCheck &first = result.findings[0];
    const std::string place = place_text(*first.frame, first.stage->name, first.first_coord());
    if (!first.first_non_finite) {
        return fmt::format("First disagreement: {}: {}", place, disagreement_text(*first.first_disagreement));
    }
    const double value = first.first_non_finite->value.to_double();
    return fmt::format("First {}: {}", std::isnan(value) ? "NaN" : value < 0 ? "-Inf" : "Inf", place);
}

void explain(const CheckResult &result, Text &text) {
    text.line(headline(result), result.findings.empty() ? Tone::good : Tone::bad);
    if (!result.findings.empty()) {
        const Frame *first_frame = result.findings[0].frame;
        const bool one_frame = first_frame == result.findings.back().frame;
        Table table("<>>><");
        table.add({"stage", "NaN", "Inf", "disagree", "first at"}, Tone::heading);
        for (size_t i = 0; i < std::min(result.findings.size(), max_listed_findings); i++) {
            const StageCheck &found = result.findings[i];
            std::string where = coord_text(found.first_coord());
            if (found.first_non_finite && found.first_disagreement) {
                where += "; at " + coord_text(found.first_disagreement->values.coord);
            }
            if (found.first_disagreement) {
                where += ", " + disagreement_text(*found.first_disagreement);
            }
            table.add(
                {one_frame ? found.stage->name : fmt::format("{}: {}", frame_text(*found.frame), found.stage->name),
                 grouped(found.nans), grouped(found.infinities), grouped(found.disagreements), where});
        }
        if (result.findings.size() > max_listed_findings) {
            table.add({fmt::format("and {} more, which --json lists", result.findings.size() - max_listed_findings)});
        }
        text.line();
        table.write(text);
    }
    if (!result.notes.empty()) {
        text.line();
    }
    write_remarks(text, "note", result.notes, Tone::plain);
}

std::string headline(const DiffResult &result) {
    if (result.first) {
        const StageDiff &stage = result.stages[*result.first];
        const Difference &first = *stage.comparison.first;
        return fmt::format("First difference: {}: A has {}, B has {}",
                           place_text(stage.named_frame(), pair_name(stage.pair), first.coord), first.a.text(),
                           first.b.text());
    }
    if (result.compared == 0) {
        return "Not equal: A and B have no values in common.";
    }
    const bool exact = std::all_of(result.stages.begin(), result.stages.end(),
                                   [](const StageDiff &stage) { return stage.comparison.max_absolute == 0; });
    const std::string agreement = fmt::format("{} in common agree{}{}", counted(result.compared, "value"),
                                              result.compared == 1 ? "s" : "", exact ? "" : " within the tolerance");
    return result.equal
               ? fmt::format("Equal: the {}.", agreement)
               : fmt::format("Not equal: the {}, but one side lacks something. --partial allows that.", agreement);
}

void explain(const DiffResult &result, Text &text) {
    text.line(headline(result), result.equal ? Tone::good : Tone::bad);
    write_diff_tables(result, text);
    if (!result.gaps.empty() || !result.notes.empty() || !result.likely_axis_order.empty()) {
        text.line();
    }
    write_remarks(text, "gap", result.gaps, Tone::warning);
    write_remarks(text, "note", result.notes, Tone::plain);
    if (!result.likely_axis_order.empty()) {
        text.line(fmt::format("hint: B looks like A with its axes permuted; try --permute {}",
                              fmt::join(result.likely_axis_order, ",")),
                  Tone::warning);
    }
}

} // namespace hldump::tool
