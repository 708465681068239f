#include "analysis/explain.h"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/explain_cause.h"
#include "analysis/explain_culprit.h"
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

// Halide's messages may have several lines.
std::string one_line(std::string text) {
    std::replace(text.begin(), text.end(), '\n', ' ');
    return text;
}

void write_remarks(Text &text, const char *label, const std::vector<std::string> &remarks, Tone tone) {
    for (size_t i = 0; i < std::min(remarks.size(), max_listed_remarks); i++) {
        text.line(fmt::format("{}: {}", label, one_line(remarks[i])), tone);
    }
    if (remarks.size() > max_listed_remarks) {
        text.line(fmt::format("{}: and {} more, which --json lists", label, remarks.size() - max_listed_remarks), tone);
    }
}

std::string disagreement_text(const Disagreement &found) {
    return fmt::format("record {} has {}, and record {} has {}", found.record_a, found.values.a.text(), found.record_b,
                       found.values.b.text());
}

std::string ending_text(const Frame &frame) {
    return fmt::format("{} {}{}{}", frame_text(frame),
                       frame.finished ? fmt::format("returned the error {}", frame.result) : "has no end",
                       frame.last_finished.empty() ? "" : ", after " + frame.last_finished + " had finished",
                       frame.message.empty() ? "" : ": " + one_line(frame.message));
}

std::string finding_label(const Finding &found) {
    const std::string &kind = found.stage->input_kind;
    const char *noun = kind == "embedded" ? "embedded buffer"
                       : kind == "scalar" ? "input"
                                          : input_noun(found.stage->name);
    return (kind.empty() ? "" : fmt::format("the {} ", noun)) + definition_label(found);
}

// `lead` is "First" or "Also".
std::string finding_text(const Finding &found, const char *lead = "First") {
    const Frame &frame = *found.frame;
    const auto place = [&] {
        const std::string label = finding_label(found);
        return found.stage->input_kind == "scalar" ? fmt::format("{}, in {}", label, frame_text(frame))
                                                   : place_text(frame, label, found.coord);
    };
    const auto sentence = [&](const char *what) {
        const std::string summary = culprit_summary(found);
        return fmt::format("{} {}: {}{}{}", lead, what, place(), summary.empty() ? "" : ": ", summary);
    };
    const std::optional<NonFinite> &non_finite = found.faults.first_non_finite;
    switch (found.kind) {
    case FindingKind::nan:
        return sentence("NaN");
    case FindingKind::inf:
        return sentence(non_finite && non_finite->value.to_double() < 0 ? "-Inf" : "Inf");
    case FindingKind::mismatch:
    case FindingKind::overflow:
    case FindingKind::wrap:
        return sentence(name_of(found.kind));
    case FindingKind::out_of_range:
        return sentence("index out of range");
    case FindingKind::disagreement:
        return fmt::format("First disagreement: {}: {}", place(), disagreement_text(*found.faults.disagreements.first));
    case FindingKind::failed:
        return "Failed: " + ending_text(frame);
    case FindingKind::unfinished:
        return "Unfinished: " + ending_text(frame);
    }
    return "";
}

void write_fault_table(const std::vector<const Finding *> &findings, bool one_frame, Text &text) {
    Table table("<>>><");
    table.add({"stage", "NaN", "Inf", "disagree", "first at"}, Tone::heading);
    for (size_t i = 0; i < std::min(findings.size(), max_listed_findings); i++) {
        const Finding &found = *findings[i];
        const Faults &faults = found.faults;
        std::string where = coord_text(
            faults.first_non_finite && found.stage->input_kind.empty() ? faults.first_non_finite->coord : found.coord);
        if (const std::optional<Disagreement> &first = faults.disagreements.first) {
            where += (faults.first_non_finite ? "; at " + coord_text(first->values.coord) : "") + ", " +
                     disagreement_text(*first);
        }
        table.add({fmt::format("{}{}{}", one_frame ? "" : frame_text(*found.frame) + ": ", found.stage->name,
                               found.stage->input_kind.empty() ? "" : " (input)"),
                   grouped(faults.nans), grouped(faults.infinities), grouped(faults.disagreements.count), where});
    }
    if (findings.size() > max_listed_findings) {
        table.add({fmt::format("and {} more, which --json lists", findings.size() - max_listed_findings)});
    }
    text.line();
    table.write(text);
}

std::string verification_summary(const CheckResult &result) {
    const uint64_t undecided = result.undecided_count();
    const uint64_t settled = result.verified + undecided;
    const std::string rest = result.findings.empty() || result.values <= settled
                                 ? ""
                                 : fmt::format(", {} wrong or made from a fault", grouped(result.values - settled));
    return fmt::format("{} of {} verified against {}{}, and {} undecided", grouped(result.verified),
                       counted(result.values, "stored value"),
                       result.verified == 1 ? "its definition" : "their definitions", rest, grouped(undecided));
}

void write_verification(const CheckResult &result, Text &text) {
    std::vector<std::pair<std::string, uint64_t>> reasons(result.undecided.begin(), result.undecided.end());
    std::stable_sort(reasons.begin(), reasons.end(), [](const auto &a, const auto &b) { return a.second > b.second; });
    std::vector<std::string> remarks;
    remarks.reserve(reasons.size());
    for (const auto &[reason, count] : reasons) {
        remarks.push_back(fmt::format("{}, because {}", counted(count, "value"), reason));
    }
    const bool has_summary = result.has_algorithm && !result.findings.empty();
    if (has_summary || !remarks.empty()) {
        text.line();
    }
    if (result.folded != 0) {
        text.line(fmt::format("{} only inherited a NaN or Inf; --all lists them.", counted(result.folded, "stage")));
    }
    if (has_summary) {
        text.line(verification_summary(result) + '.');
    }
    write_remarks(text, "undecided", remarks, Tone::plain);
}

// Whole numbers in full, since errors of integers and in ULPs are counts.
std::string error_text(double error) {
    return error == std::floor(error) && error < 1e9 ? grouped(static_cast<uint64_t>(error)) : rounded(error, 3);
}

void add_diff_row(Table &table, const StageDiff &stage) {
    const StagePair pair = stage.pair;
    if (!stage.is_compared()) {
        const bool in_a = pair.in_a();
        const Stage *other = in_a ? pair.b : pair.a;
        table.add({pair_name(pair),
                   fmt::format("only in {}{}", in_a ? "A" : "B",
                               other == nullptr ? "" : fmt::format(" ({}: {})", in_a ? "B" : "A", other->absence))},
                  Tone::faint);
        return;
    }
    const Comparison &found = stage.comparison;
    const bool floats = is_float(pair.a->type.value_or(Type::u8)) && is_float(pair.b->type.value_or(Type::u8));
    const std::string mark = stage.recomputed ? fmt::format(" (recomputed in {})", name_of(*stage.recomputed)) : "";
    table.add({pair_name(pair) + mark, grouped(found.compared),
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

std::string coverage_summary(const Coverage &coverage) {
    // The table of a diff shows the stages that only one side has.
    if (coverage.unselected + coverage.filtered + coverage.not_stored == 0) {
        return "";
    }
    std::vector<std::string> parts;
    uint64_t all = coverage.examined;
    for (const auto &[count, why] :
         {std::pair(coverage.unselected, "not selected"), std::pair(coverage.filtered, "left out by HLDUMP_FILTER"),
          std::pair(coverage.not_stored, "inlined or not computed"),
          std::pair(coverage.one_sided, "only on one side")}) {
        if (count != 0) {
            parts.push_back(fmt::format("{} {}", grouped(count), why));
            all += count;
        }
    }
    return fmt::format("Covered {} of {}: {}.", grouped(coverage.examined), counted(all, "stage"),
                       fmt::join(parts, ", "));
}

void write_gaps_and_notes(const Verdict &verdict, const std::vector<std::string> &notes, Text &text) {
    const std::string coverage = coverage_summary(verdict.coverage);
    if (!verdict.gaps().empty() || !notes.empty() || !coverage.empty()) {
        text.line();
    }
    if (!coverage.empty()) {
        text.line(coverage);
    }
    write_remarks(text, "gap", verdict.gaps(), Tone::warning);
    write_remarks(text, "note", notes, Tone::plain);
}

std::string headline(const CheckResult &result) {
    if (!result.findings.empty()) {
        return finding_text(result.findings[0]);
    }
    const Verdict &verdict = result.verdict;
    const std::string stages = counted(verdict.coverage.examined, "stage");
    const std::string inlined = result.unstored == 0 ? "" : fmt::format(" and {} inlined", grouped(result.unstored));
    const std::string found =
        result.has_algorithm
            ? fmt::format("in {}{}, {}", stages, inlined, verification_summary(result))
            : fmt::format("no NaN, Inf or disagreeing records in {} of {}", counted(result.values, "value"), stages);
    if (verdict.is_sound()) {
        return fmt::format("Clean{}: {}.", verdict.gaps().empty() ? "" : " as far as it goes", found);
    }
    return fmt::format("Incomplete: {}, but there {}.{}", found, verdict.gaps().size() == 1 ? "is a gap" : "are gaps",
                       verdict.has_gaps_beyond(GapKind::unfinished) ? "" : " --partial allows that.");
}

void explain(const CheckResult &result, Text &text) {
    text.line(headline(result), result.verdict.is_sound() ? Tone::good : Tone::bad);
    std::vector<const Finding *> in_stages;
    std::set<const Stage *> tabled;
    std::vector<std::string> failures;
    size_t explained = 0;
    for (const Finding &found : result.findings) {
        if ((found.culprit || (!found.source.empty() && !found.is_inherited)) && explained++ < max_listed_remarks) {
            if (&found != result.findings.data()) {
                text.line();
                text.line(finding_text(found, "Also"), Tone::bad);
            }
            write_evidence(found, text);
        }
        if (found.faults.first_non_finite || found.faults.disagreements.first) {
            if (tabled.insert(found.stage).second) {
                in_stages.push_back(&found);
            }
        } else if (found.stage == nullptr && &found != result.findings.data() &&
                   (found.kind == FindingKind::failed || !found.frame->message.empty())) {
            failures.push_back(ending_text(*found.frame));
        }
    }
    if (explained > max_listed_remarks) {
        text.line(fmt::format("And {} more, which --json lists.", explained - max_listed_remarks), Tone::bad);
    }
    if (!in_stages.empty()) {
        write_fault_table(in_stages, result.findings.front().frame == result.findings.back().frame, text);
    }
    if (!failures.empty()) {
        text.line();
    }
    write_remarks(text, "failed", failures, Tone::bad);
    if (result.is_of_capture) {
        write_verification(result, text);
    }
    Verdict shown = result.verdict;
    shown.coverage.examined += result.unstored;
    shown.coverage.not_stored -= result.unstored;
    write_gaps_and_notes(shown, result.notes, text);
}

std::string headline(const DiffResult &result) {
    if (result.first) {
        const StageDiff &stage = result.stages[*result.first];
        const Difference &first = *stage.comparison.first;
        return fmt::format(
            "{} {}: A has {}, B has {}",
            result.verdict.is_sound() ? "Equal but for rounding, which first shows in" : "First difference:",
            place_text(stage.named_frame(), pair_name(stage.pair), first.coord), first.a.text(), first.b.text());
    }
    if (result.compared == 0) {
        return "Not equal: A and B have no values in common.";
    }
    const bool exact = std::all_of(result.stages.begin(), result.stages.end(),
                                   [](const StageDiff &stage) { return stage.comparison.max_absolute == 0; });
    const std::string agreement = fmt::format("{} in common agree{}{}", counted(result.compared, "value"),
                                              result.compared == 1 ? "s" : "", exact ? "" : " within the tolerance");
    if (result.verdict.is_sound()) {
        return fmt::format("Equal: the {}.", agreement);
    }
    return fmt::format("Not equal: the {}, but {}", agreement,
                       result.verdict.has_gaps_beyond(GapKind::unmatched)
                           ? "something could not be examined."
                           : "a run lacks something, or failed. --partial allows that.");
}

void explain(const DiffResult &result, Text &text) {
    text.line(headline(result), result.verdict.is_sound() ? Tone::good : Tone::bad);
    write_diff_tables(result, text);
    write_cause(result, text);
    write_gaps_and_notes(result.verdict, result.notes, text);
    if (!result.likely_axis_order.empty()) {
        text.line(fmt::format("hint: B looks like A with its axes permuted; try --permute {}",
                              fmt::join(result.likely_axis_order, ",")),
                  Tone::warning);
    }
}

} // namespace hldump::tool
