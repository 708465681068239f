#include "viewer/judgement.h"

#include <algorithm>
#include <cmath>

#include "present/cause_text.h"
#include "present/check_text.h"
#include "present/coverage_text.h"
#include "present/culprit_text.h"

namespace hldump::tool {
namespace {

std::vector<std::string> abridged(std::vector<std::string> notes) {
    constexpr size_t max_notes = 20;
    if (notes.size() > max_notes) {
        notes[max_notes] = fmt::format("and {} more like those", notes.size() - max_notes);
        notes.resize(max_notes + 1);
    }
    return notes;
}

void add_notes(Judgement &judgement, const std::vector<std::string> &notes) {
    for (std::string &note : abridged(notes)) {
        judgement.notes.push_back(std::move(note));
    }
}

template<typename Result>
Judgement begin_judgement(const Subject &subject, const Result &result) {
    Judgement judgement;
    judgement.headline = headline(result);
    judgement.clean = result.verdict.is_sound();
    judgement.verdict = result.verdict;
    add_notes(judgement, subject.a.warnings);
    add_notes(judgement, subject.b ? subject.b->warnings : std::vector<std::string>());
    add_notes(judgement, result.verdict.gaps());
    // The graph shows which Funcs are not stored.
    const Coverage &coverage = result.verdict.coverage;
    if (coverage.unselected + coverage.filtered + (subject.algorithms.empty() ? coverage.not_stored : 0) != 0) {
        judgement.notes.push_back(coverage_summary(coverage));
    }
    add_notes(judgement, result.notes);
    for (size_t frame = 0; frame < subject.frames.size(); frame++) {
        for (const StagePair pair : subject.frames[frame].stages) {
            if (!result.verdict.could_read(pair.either())) {
                judgement.rulings[frame][StageName::of(pair.either())].unreadable = true;
            }
        }
    }
    return judgement;
}

const char *fault_word(FindingKind kind) {
    return kind == FindingKind::nan            ? "NaN"
           : kind == FindingKind::inf          ? "Inf"
           : kind == FindingKind::disagreement ? "records disagree"
           : kind == FindingKind::out_of_range ? "index out of range"
                                               : name_of(kind);
}

void add_mark(Ruling &ruling, const Coord &coord, const std::string &text) {
    constexpr size_t max_marks = 8;
    const auto is_there = [&](const Mark &mark) { return mark.coord == coord; };
    if (ruling.marks.size() < max_marks && std::none_of(ruling.marks.begin(), ruling.marks.end(), is_there)) {
        ruling.marks.push_back({coord, text});
    }
}

Judgement judge_one(const Subject &subject, const std::function<void(const Finding &)> &on_finding) {
    CheckOptions options;
    options.tolerances = subject.options.tolerances;
    options.partial = subject.options.partial;
    options.wraps = subject.wraps;
    options.accept = subject.accept;
    options.all = true;
    options.on_finding = on_finding;
    const CheckResult result = check(subject.unselected ? *subject.unselected : subject.a, options);
    Judgement judgement = begin_judgement(subject, result);
    judgement.unstored = result.unstored;
    judgement.remarks = abridged(remarks_on(result));
    judgement.warnings = acceptance_warnings(result);
    // The page shows only its first note unasked, so a gap keeps that place.
    std::vector<std::string> &notes = judgement.notes;
    notes.insert(judgement.clean ? notes.begin() : notes.end(), judgement.remarks.begin(), judgement.remarks.end());
    add_notes(judgement, judgement.warnings);
    for (const Finding &finding : result.findings) {
        judgement.add(subject, finding);
    }
    return judgement;
}

void add_cause(Judgement &judgement, const Subject &subject, const DiffCause &cause) {
    const size_t frame = subject.index_of(*cause.frame_a);
    const StageName name = {cause.stage, cause.kind == CauseKind::input};
    judgement.cause = fmt::format("Cause ({}): {}.", name_of(cause.kind), cause_text(cause));
    judgement.first = {frame, name, cause.coord};
    judgement.symptom = {frame, {cause.shown_in}, cause.shown_at};
    Ruling &ruling = judgement.rulings[frame][name];
    ruling.fault = "the cause";
    ruling.blamed = true;
    add_mark(ruling, cause.coord, fmt::format("The cause: {}", name_of(cause.kind)));
}

Judgement judge_two(const Subject &subject) {
    const DiffResult result = diff(subject.a, *subject.b, subject.compared_frames, subject.options);
    Judgement judgement = begin_judgement(subject, result);
    if (!result.likely_axis_order.empty()) {
        judgement.notes.push_back(
            fmt::format("B's axes look permuted; try --permute {}", fmt::join(result.likely_axis_order, ",")));
    }
    if (result.cause) {
        add_cause(judgement, subject, *result.cause);
    }
    for (const StageDiff &stage : result.stages) {
        if (!stage.is_compared()) {
            continue;
        }
        const size_t frame = subject.index_of(*stage.frame.a);
        Ruling &ruling = judgement.rulings[frame][StageName::of(*stage.pair.a)];
        // Where a side is recomputed, diff allows for rounding, and the picture does not.
        if (stage.pair.has_both()) {
            ruling.comparison = stage;
        }
        ruling.fault = ruling.fault.empty() && stage.blamed ? "differs" : ruling.fault;
        if (const std::optional<Difference> &first = stage.comparison.first) {
            add_mark(ruling, first->coord,
                     fmt::format("First difference: {} in A, {} in B", first->a.text(), first->b.text()));
            if (!result.cause && result.first && &stage == &result.stages[*result.first]) {
                ruling.blamed = true;
                judgement.first = judgement.symptom = {frame, StageName::of(*stage.pair.a), first->coord};
            }
            if (stage.blamed && judgement.first && judgement.first->frame == frame) {
                judgement.last = {frame, StageName::of(*stage.pair.a), first->coord};
            }
        }
    }
    return judgement;
}

} // namespace

void Judgement::add(const Subject &subject, const Finding &finding) {
    const size_t frame = subject.index_of(*finding.frame);
    if (finding.stage == nullptr || frame == subject.frames.size()) {
        return;
    }
    const StageName name = StageName::of(*finding.stage);
    Ruling &ruling = rulings[frame][name];
    ruling.fault = ruling.fault.empty() ? fault_word(finding.kind) : ruling.fault;
    ruling.blamed |= !finding.is_inherited;
    if (const std::optional<eval::Culprit> &culprit = finding.culprit) {
        const std::string summary = culprit_summary(finding);
        add_mark(ruling, finding.coord,
                 fmt::format("First {}{}: {}", fault_word(finding.kind),
                             finding.update ? fmt::format(", in update {}", *finding.update) : "",
                             summary.empty() ? culprit->expression : summary));
        if (finding.reached != finding.stage) {
            Ruling &reached = rulings[frame][StageName::of(*finding.reached)];
            const std::string text = fmt::format("{} from {}", fault_word(finding.kind), finding.stage->name);
            reached.fault = reached.fault.empty() ? text : reached.fault;
            add_mark(reached, culprit->stored_coord, "Takes in the " + text);
        }
    }
    if (const std::optional<NonFinite> &found = finding.faults.first_non_finite) {
        add_mark(ruling, found->coord, std::isnan(found->value.to_double()) ? "First NaN" : "First Inf");
    }
    if (const std::optional<Disagreement> &found = finding.faults.disagreements.first) {
        add_mark(ruling, found->values.coord,
                 fmt::format("Record {} has {}, and record {} has {}", found->record_a, found->values.a.text(),
                             found->record_b, found->values.b.text()));
    }
    if (first && first->frame == frame && finding.is_inherited) {
        last = {frame, name, finding.coord};
    }
    if (!first) {
        first = {frame, name, finding.coord};
        symptom = finding.culprit ? Spot{frame, StageName::of(*finding.reached), finding.culprit->stored_coord} : first;
    }
}

bool Judgement::has_fault(size_t frame) const {
    const auto found = rulings.find(frame);
    return found != rulings.end() && std::any_of(found->second.begin(), found->second.end(),
                                                 [](const auto &named) { return !named.second.fault.empty(); });
}

Judgement judge_subject(const Subject &subject, const std::function<void(const Finding &)> &on_finding) {
    return subject.b ? judge_two(subject) : judge_one(subject, on_finding);
}

} // namespace hldump::tool
