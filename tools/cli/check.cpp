// hldump check: where NaN or Inf starts, and where overlapping records disagree.
#include <algorithm>
#include <cmath>

#include "analysis/explain.h"
#include "cli/json_output.h"
#include "cli/options.h"

namespace hldump::tool {
namespace {

Json finding_json(const StageCheck &found) {
    Json entry = json_stage(*found.frame, found.stage->name);
    entry["coord"] = found.first_coord();
    entry["kind"] = !found.first_non_finite                                 ? "disagreement"
                    : std::isnan(found.first_non_finite->value.to_double()) ? "nan"
                                                                            : "inf";
    entry.update({{"nan", found.nans},
                  {"inf", found.infinities},
                  {"disagreements", found.disagreements},
                  {"disagreement", nullptr}});
    if (const std::optional<Disagreement> &first = found.first_disagreement) {
        entry["disagreement"] = {{"coord", first->values.coord},
                                 {"records", {first->record_a, first->record_b}},
                                 {"values", Json::array({json_number(first->values.a), json_number(first->values.b)})}};
    }
    return entry;
}

struct CheckArguments {
    OneInput input;
    Tolerances tolerances;
};

ExitStatus run_check(const CheckArguments &arguments, Terminal &terminal) {
    const Dump dump = arguments.input.open(terminal);
    const CheckResult result = check(dump, arguments.tolerances);
    explain(result, terminal.text);
    Json findings = Json::array();
    std::transform(result.findings.begin(), result.findings.end(), std::back_inserter(findings), finding_json);
    print_result(terminal, {{"clean", findings.empty()},
                            {"first", findings.empty() ? Json() : findings[0]},
                            {"findings", findings},
                            {"checked", {{"stages", result.stages}, {"values", result.values}}},
                            {"notes", result.notes}});
    return findings.empty() ? exit_clean : exit_finding;
}

} // namespace

Command check_command() {
    const auto arguments = std::make_shared<CheckArguments>();
    Command command{"check",
                    "Name the first stage with a NaN or Inf, or whose overlapping records disagree",
                    "  hldump check run.tar\n"
                    "  hldump check run.tar --ulp 2    let recomputed values round differently",
                    {},
                    [arguments](Terminal &terminal) { return run_check(*arguments, terminal); }};
    declare_tolerances(command, arguments->tolerances);
    arguments->input.declare(command);
    return command;
}

} // namespace hldump::tool
