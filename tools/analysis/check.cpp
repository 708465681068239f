#include "analysis/check.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analysis/check_definitions.h"
#include "analysis/non_finite.h"
#include "analysis/recording.h"
#include "core/progress.h"

namespace hldump::tool {
namespace {

std::string why_unverified(const Frame &frame) {
    if (frame.pipeline.empty() || frame.whole_allocations || frame.algorithm != nullptr) {
        return "there is no definition to check against";
    }
    return fmt::format("the capture has no algorithm for {}; nor were inlined Funcs, overflows or indexes checked",
                       frame.pipeline);
}

class Checker {
public:
    Checker(const CheckOptions &options, CheckResult &result) : options_(options), result_(result) {
    }

    void add_frame(const Frame &frame) {
        DefinitionCheck defined = follow_algorithm(frame);
        std::vector<Finding> &in_stages = defined.findings;
        for (const Stage &stage : frame.stages) {
            if (std::optional<Finding> found =
                    defined.covered.count(&stage) == 0 ? check_stage(frame, stage) : std::nullopt) {
                in_stages.push_back(std::move(*found));
            }
        }
        const auto first_bad = std::find_if(in_stages.begin(), in_stages.end(), [](const Finding &found) {
            return found.faults.first_non_finite && !found.is_inherited && !(found.culprit && found.culprit->node);
        });
        for (const Stage &input : frame.inputs) {
            const auto is_blamed = [&](const Finding &found) { return found.stage == &input; };
            if (std::any_of(in_stages.begin(), in_stages.end(), is_blamed)) {
                result_.inputs++;
            } else {
                check_input(frame, input, first_bad == in_stages.end() ? nullptr : &*first_bad,
                            defined.followed_arguments.count(input.name) != 0);
            }
        }
        for (Finding &found : in_stages) {
            add(std::move(found));
        }
        if (frame.finished ? frame.result != 0 : !options_.partial) {
            add({frame.finished ? FindingKind::failed : FindingKind::unfinished, &frame});
        } else if (!frame.message.empty()) {
            result_.notes.push_back(fmt::format("{} stopped at an error: {}", frame_text(frame), frame.message));
        }
    }

private:
    void add(Finding finding) {
        result_.verdict.add_finding();
        if (options_.on_finding) {
            options_.on_finding(finding);
        }
        if (finding.is_inherited && !options_.all) {
            result_.folded++;
        } else {
            result_.findings.push_back(std::move(finding));
        }
    }

    DefinitionCheck follow_algorithm(const Frame &frame) {
        std::shared_ptr<const interpreter::Run> run;
        try {
            // A call that was refused its arguments has no stages, and those may not suit the algorithm.
            const bool has_run = std::any_of(frame.stages.begin(), frame.stages.end(), std::mem_fn(&Stage::has_values));
            run = has_run ? interpreters_.run_of(frame) : nullptr;
        } catch (const Error &error) {
            result_.verdict.add_gaps({{GapKind::damaged, error.what()}});
        }
        result_.has_algorithm |= run != nullptr;
        return run != nullptr ? check_definitions(frame, *run, options_, result_) : DefinitionCheck();
    }

    std::optional<Faults> find_faults(const Frame &frame, const Stage &stage) {
        if (!stage.has_values()) {
            return std::nullopt;
        }
        Faults faults;
        const bool was_read = result_.verdict.examine(frame, stage, [&] {
            for (const Piece &piece : pieces_of(stage)) {
                const Values values = load(stage, piece);
                faults.values += values.computed;
                find_non_finite(values, faults);
                find_disagreements(stage, piece, values, options_.tolerances, faults.disagreements);
            }
        });
        return was_read ? std::optional(std::move(faults)) : std::nullopt;
    }

    std::optional<Finding> check_stage(const Frame &frame, const Stage &stage) {
        const std::optional<Faults> faults = find_faults(frame, stage);
        if (!stage.has_values()) {
            result_.verdict.coverage.add_absent(stage);
        }
        result_.verdict.coverage.examined += faults.has_value();
        if (faults) {
            result_.values += faults->values;
            result_.undecided[why_unverified(frame)] += faults->values;
        }
        if (!faults || (!faults->first_non_finite && !faults->disagreements.first)) {
            return std::nullopt;
        }
        // A NaN or Inf comes before a disagreement.
        const std::optional<NonFinite> &first = faults->first_non_finite;
        const Coord &coord = first ? first->coord : faults->disagreements.first->values.coord;
        Finding finding{first ? kind_of(*first) : FindingKind::disagreement, &frame, &stage, coord, *faults};
        if (const char *excuse = garbage_excuse(stage)) {
            result_.notes.push_back(excused_text(finding, excuse));
            return std::nullopt;
        }
        return finding;
    }

    // Unless the algorithm `has_cleared` the input, this goes by where its NaN and Inf lie.
    void check_input(const Frame &frame, const Stage &input, const Finding *first_bad, bool has_cleared) {
        std::optional<Faults> faults = find_faults(frame, input);
        result_.inputs += faults.has_value();
        if (first_bad != nullptr && !input.has_values() && input.type && is_float(*input.type) &&
            noted_inputs_.insert(input.name).second) {
            result_.notes.push_back(
                fmt::format("the input {} may be the cause, but was {}", input.name, input.absence));
        }
        if (!faults || !faults->first_non_finite) {
            return;
        }
        if (const std::optional<NonFinite> guilty =
                has_cleared ? std::nullopt : guilty_value(frame, input, first_bad)) {
            faults->first_non_finite = guilty;
            add({kind_of(*guilty), &frame, &input, guilty->coord, *faults});
        } else if (noted_inputs_.insert(input.name).second) {
            const NonFinite &first = *faults->first_non_finite;
            result_.notes.push_back(fmt::format(
                "the input {} of {} has {}{}, but is not blamed: no stage shows a sign of it", input.name,
                frame_text(frame), first.value.text(), first.coord.empty() ? "" : " at " + coord_text(first.coord)));
        }
    }

    const CheckOptions &options_;
    CheckResult &result_;
    Interpreters interpreters_;
    std::set<std::string> noted_inputs_;
};

} // namespace

const char *name_of(FindingKind kind) {
    switch (kind) {
    case FindingKind::nan:
        return "nan";
    case FindingKind::inf:
        return "inf";
    case FindingKind::disagreement:
        return "disagreement";
    case FindingKind::failed:
        return "failed";
    case FindingKind::unfinished:
        return "unfinished";
    case FindingKind::mismatch:
        return "mismatch";
    case FindingKind::overflow:
        return "overflow";
    case FindingKind::wrap:
        return "wrap";
    case FindingKind::out_of_range:
        return "out_of_range";
    }
    return "";
}

const char *garbage_excuse(const Stage &stage) {
    return stage.output     ? nullptr
           : stage.undef    ? "it uses undef, so that may be unwritten memory"
           : stage.unproven ? "its schedule may store values that nothing reads"
                            : nullptr;
}

std::string excused_text(const Finding &finding, const char *excuse) {
    return fmt::format("{} of {} looks wrong at {}, but is not blamed: {}", finding.stage->name,
                       frame_text(*finding.frame), coord_text(finding.coord), excuse);
}

FindingKind kind_of(const NonFinite &found) {
    return std::isnan(found.value.to_double()) ? FindingKind::nan : FindingKind::inf;
}

uint64_t CheckResult::undecided_count() const {
    return std::accumulate(undecided.begin(), undecided.end(), uint64_t{0},
                           [](uint64_t sum, const auto &entry) { return sum + entry.second; });
}

CheckResult check(const Dump &dump, const CheckOptions &options) {
    options.tolerances.validate();
    CheckResult result;
    Verdict &verdict = result.verdict = Verdict(options.partial ? std::optional(GapKind::unfinished) : std::nullopt);
    verdict.add_gaps(all_gaps(dump));
    verdict.coverage.unselected = dump.unselected;
    result.is_of_capture = dump.is_capture();
    Checker checker(options, result);
    for (const Frame &frame : dump.frames) {
        report_progress("frames", &frame - dump.frames.data(), dump.frames.size());
        checker.add_frame(frame);
    }
    const std::vector<Finding> &findings = result.findings;
    if (findings.empty() && verdict.coverage.examined == 0) {
        require_values(dump);
        if (!verdict.damage().empty()) {
            fail("{}", verdict.damage());
        }
    }
    if (std::any_of(findings.begin(), findings.end(),
                    [](const Finding &found) { return found.stage != nullptr && found.frame->whole_allocations; })) {
        result.notes.emplace_back(
            "debug_to_file records whole allocations, which may be partly unwritten or from several "
            "calls; hldump::instrument records only what was computed");
    }
    if (dump.format == "directory" && findings.size() > 1) {
        result.notes.emplace_back("a directory has no pipeline order, so these are in the order of their names");
    }
    if (!findings.empty() && findings[0].stage != nullptr && verdict.has_gaps_beyond(GapKind::unmatched)) {
        result.notes.emplace_back("something in a gap may have gone wrong before the first finding");
    }
    return result;
}

} // namespace hldump::tool
