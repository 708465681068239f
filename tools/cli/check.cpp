// hldump check: the first thing that went wrong in a run.
#include "cli/json_output.h"
#include "cli/options.h"
#include "diagnose/check/gaps.h"
#include "present/check_text.h"
#include "present/coverage_text.h"
#include "present/directive_text.h"
#include "present/why_text.h"

namespace hldump::tool {
namespace {

Json text_or_null(const std::string &text) {
    return text.empty() ? Json() : Json(text);
}

Json values_json(const std::vector<eval::NamedValue> &values) {
    Json list = Json::array();
    for (const eval::NamedValue &value : values) {
        list.push_back({{"name", value.name}, {"value", value.value}});
    }
    return list;
}

Json evidence_json(const Finding &found, const eval::Culprit &culprit) {
    return {{"expression", culprit.expression},
            {"operands", values_json(culprit.operands)},
            {"iteration", values_json(culprit.iteration)},
            {"likely_causes", culprit.likely_causes},
            {"reached",
             {{"stage", found.reached->name},
              {"count", culprit.count},
              {"may_reach_more", culprit.may_reach_more},
              {"coord", culprit.stored_coord},
              {"stored", json_number(culprit.stored)},
              {"expected", text_or_null(culprit.expected)}}}};
}

Json finding_json(const Finding &found) {
    const Frame &frame = *found.frame;
    const Faults &faults = found.faults;
    Json entry = json_stage(frame, "");
    entry.update({{"stage", found.stage != nullptr ? Json(found.stage->name) : Json()},
                  {"coord", found.stage != nullptr ? Json(found.coord) : Json()},
                  {"kind", name_of(found.kind)},
                  {"update", found.update ? Json(*found.update) : Json()},
                  {"source", text_or_null(found.source)},
                  {"source_text", text_or_null(found.source_text)},
                  {"label", text_or_null(found.label)},
                  {"directives", directives_json(found.directives)},
                  {"inherited", found.is_inherited},
                  {"input", found.stage != nullptr ? text_or_null(found.stage->input_kind) : Json()},
                  {"nan", faults.nans},
                  {"inf", faults.infinities},
                  {"disagreements", faults.disagreements.count},
                  {"disagreement", nullptr}});
    if (found.culprit) {
        entry.update(evidence_json(found, *found.culprit));
    }
    if (found.stage == nullptr) {
        entry.update({{"result", frame.finished ? Json(frame.result) : Json()},
                      {"message", text_or_null(frame.message)},
                      {"last_finished", text_or_null(frame.last_finished)}});
    }
    if (const std::optional<Disagreement> &first = faults.disagreements.first) {
        entry["disagreement"] = {{"coord", first->values.coord},
                                 {"records", {first->record_a, first->record_b}},
                                 {"values", Json::array({json_number(first->values.a), json_number(first->values.b)})}};
    }
    return entry;
}

JsonList findings_json(const char *key, const std::vector<Finding> &findings) {
    JsonList list(key);
    for (const Finding &found : findings) {
        list.push_back(finding_json(found));
    }
    return list;
}

Json tally_json(const StageTally &tally) {
    return {{"stage", tally.stage},
            {"pipeline", text_or_null(tally.pipeline)},
            {"values", tally.values},
            {"verified", tally.verified},
            {"given", tally.is_given() ? tally.values : 0},
            {"unused", tally.unused},
            {"undecided", tally.undecided},
            {"reason", text_or_null(undecided_reason(tally))},
            {"accepted", tally.is_accepted},
            {"looseness", json_number(Scalar::of(tally.looseness))}};
}

struct CheckArguments {
    OneInput input;
    CheckOptions options;
};

ExitStatus run_check(const CheckArguments &arguments, Terminal &terminal) {
    Dump dump = arguments.input.options.open(arguments.input.path, terminal);
    const WhyCommands commands(dump, nullptr);
    select(dump, arguments.input.options.selection);
    const CheckResult result = check(dump, arguments.options);
    explain(result, terminal.text);
    for (const std::string &warning : acceptance_warnings(result)) {
        terminal.warn(warning);
    }
    const JsonList findings = findings_json("findings", result.findings);
    const JsonList accepted = findings_json("accepted", result.accepted), wraps = findings_json("wraps", result.wraps);
    JsonList stages("stages");
    for (const StageTally &tally : result.stages) {
        stages.push_back(tally_json(tally));
    }
    return print_verdict(terminal, result.verdict, "clean",
                         {{"verdict", result.verdict.name()},
                          {"first", result.findings.empty() ? Json() : finding_json(result.findings[0])},
                          {"checked",
                           {{"stages", result.verdict.coverage.examined},
                            {"values", result.values},
                            {"inputs", result.inputs},
                            {"verified", result.verified},
                            {"undecided", result.undecided_count()}}},
                          {"undecided", result.undecided},
                          {"folded", result.folded},
                          {"why", offer_command(terminal, commands.after(result, arguments.options))},
                          {"notes", result.notes}},
                         {&findings, &accepted, &wraps, &stages});
}

} // namespace

Command check_command() {
    const auto arguments = std::make_shared<CheckArguments>();
    Command command{"check",
                    "Verify every stored value against its definition, and name what went wrong first",
                    "  hldump check run.tar\n"
                    "  hldump check run.tar --wraps          fail on integers that wrapped, too\n"
                    "  hldump check run.tar --accept inf:padded   that Inf is meant\n"
                    "  hldump check crashed.tar --partial    only what a crashed run had finished\n"
                    "  hldump check run.tar --rtol 1e-4      let values be off by more than rounding",
                    {},
                    [arguments](Terminal &terminal) { return run_check(*arguments, terminal); }};
    declare_tolerances(command, arguments->options.tolerances);
    command.options.push_back(flag_option("--partial", "Accept an unfinished capture", arguments->options.partial));
    command.options.push_back(flag_option(
        "--wraps", "Count integers that wrapped and changed a stored value as findings", arguments->options.wraps));
    command.options.push_back(accept_option(arguments->options.accept));
    command.options.push_back(flag_option(
        "--all", "List every faulty operation, and stages that only inherit a NaN or Inf", arguments->options.all));
    arguments->input.declare(command);
    return command;
}

} // namespace hldump::tool
