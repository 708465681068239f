// hldump diff: where one run first departs from another.
#include "cli/json_output.h"
#include "cli/options.h"
#include "diagnose/why/showing.h"
#include "present/cause_text.h"
#include "present/check_text.h"
#include "present/directive_text.h"
#include "present/why_json.h"

namespace hldump::tool {
namespace {

const char *side_key(Side side) {
    return side == side_a ? "a" : "b";
}

Json pair_json(const StageDiff &stage) {
    Json entry = json_stage(stage.named_frame(), stage.pair.either().name);
    entry["stage_b"] = stage.pair.b == nullptr ? Json() : Json(stage.pair.b->name);
    return entry;
}

Json difference_json(const Difference &difference) {
    return {{"coord", difference.coord}, {"a", json_number(difference.a)}, {"b", json_number(difference.b)}};
}

Json stage_diff_json(const StageDiff &stage) {
    const Comparison &found = stage.comparison;
    const Type a = stage.pair.a->type.value_or(Type::f64), b = stage.pair.b->type.value_or(a);
    Json entry = pair_json(stage);
    entry.update(
        {{"a", {{"type", name_of(a)}, {"region", json_region(stage.region_a)}, {"computed", stage.computed_a}}},
         {"b", {{"type", name_of(b)}, {"region", json_region(stage.region_b)}, {"computed", stage.computed_b}}},
         {"compared", found.compared},
         {"differing", found.differing},
         {"non_finite", found.non_finite},
         {"first", found.first ? difference_json(*found.first) : Json()},
         {"max_abs", json_number(found.max_absolute)},
         {"max_rel", json_number(found.max_relative)},
         {"max_ulp", is_float(a) && is_float(b) ? json_number(found.max_ulp) : Json()},
         {"psnr", json_number(stage.psnr)},
         {"recomputed", stage.recomputed ? Json(side_key(*stage.recomputed)) : Json()}});
    return entry;
}

Json cause_json(const DiffCause &cause) {
    const auto text = [](const std::string &own) { return own.empty() ? Json() : Json(own); };
    const auto number = [](const std::optional<Scalar> &value) { return value ? json_number(*value) : Json(); };
    Json amplifiers = Json::array();
    for (const Amplifier &amplifier : cause.amplifiers) {
        amplifiers.push_back({{"stage", amplifier.stage},
                              {"gain", amplifier.gain},
                              {"coord", amplifier.coord},
                              {"through", text(amplifier.through)}});
    }
    Json directives = Json::array();
    for (const Side side : {side_a, side_b}) {
        for (Json &directive : directives_json(cause.directives[side].value_or(std::vector<ir::DirectiveLine>()))) {
            directive["side"] = side_key(side);
            directives.push_back(std::move(directive));
        }
    }
    const bool is_mismatch = cause.kind == CauseKind::mismatch;
    Json entry = json_stage(*cause.frame_a, cause.stage);
    entry.update(
        {{"stage_b", text(cause.stage_b)},
         {"kind", name_of(cause.kind)},
         {"update", cause.update ? Json(*cause.update) : Json()},
         {"coord", cause.coord},
         {"source", text(cause.source)},
         {"text", cause_text(cause)},
         {"a", number(cause.a)},
         {"b", number(cause.b)},
         {"change", cause.change ? change_json(*cause.change) : Json()},
         {"side", is_mismatch ? Json(side_key(cause.side)) : Json()},
         {"schedules",
          is_mismatch ? Json{{"a", text(cause.schedules[side_a])}, {"b", text(cause.schedules[side_b])}} : Json()},
         {"directives", directives},
         {"amplifiers", amplifiers}});
    return entry;
}

Json diff_json(const DiffResult &result) {
    Json first;
    if (result.first) {
        first = pair_json(result.stages[*result.first]);
        first.update(difference_json(*result.stages[*result.first].comparison.first));
    }
    Json undecided = Json::array();
    for (const Undecided &entry : result.undecided) {
        undecided.push_back({{"stage", entry.stage}, {"count", entry.count}, {"reason", entry.reason}});
    }
    return {{"first", first},
            {"cause", result.cause ? cause_json(*result.cause) : Json()},
            {"undecided", undecided},
            {"compared", result.compared},
            {"permute", result.likely_axis_order.empty() ? Json() : Json(result.likely_axis_order)},
            {"notes", result.notes}};
}

Json offer_undecided(const Showing &value, Terminal &terminal) {
    const Frame &frame = value.a->pipeline.empty() ? *value.b : *value.a;
    terminal.text.line();
    terminal.text.line(fmt::format("First undecided: {} at {}{}", value.stage, coord_text(value.coord),
                                   frame.pipeline.empty() ? "" : ", in " + frame_text(frame)),
                       Tone::warning);
    Json entry = json_stage(frame, value.stage);
    entry["coord"] = value.coord;
    return entry;
}

struct DiffLists {
    JsonList stages{"stages"}, only_a{"only_in_a"}, only_b{"only_in_b"};

    void add(const StageDiff &stage) {
        if (stage.is_compared()) {
            stages.push_back(stage_diff_json(stage));
        } else if (stage.pair.in_a()) {
            only_a.push_back(json_stage(*stage.frame.a, stage.pair.a->name));
        } else {
            only_b.push_back(json_stage(*stage.frame.b, stage.pair.b->name));
        }
    }
};

struct DiffArguments {
    std::string a, b;
    InputOptions input;
    DiffOptions options;
};

ExitStatus run_diff(const DiffArguments &arguments, Terminal &terminal) {
    Dump a = arguments.input.open(arguments.a, terminal);
    Dump b = arguments.input.open(arguments.b, terminal);
    const WhyCommands commands(a, &b);
    const DiffResult result = diff(a, b, pair_dumps(a, b, arguments.input.selection), arguments.options);
    explain(result, terminal.text);
    Json details = diff_json(result);
    const std::optional<Showing> undecided = first_undecided(result, arguments.options.tolerances);
    details["first_undecided"] = undecided ? offer_undecided(*undecided, terminal) : Json();
    details["why"] = offer_command(terminal, commands.after(result, undecided, arguments.options.tolerances));
    DiffLists lists;
    for (size_t i = 0; terminal.wants_json && i < result.stages.size(); i++) {
        lists.add(result.stages[i]);
    }
    return print_verdict(terminal, result.verdict, "equal", details, {&lists.stages, &lists.only_a, &lists.only_b});
}

} // namespace

Command diff_command() {
    const auto arguments = std::make_shared<DiffArguments>();
    Command command{"diff",
                    "Name the first stage and coordinate where B departs from A, and the cause",
                    "  hldump diff old.tar new.tar\n"
                    "  hldump diff plain.tar tuned.tar --rounding\n"
                    "  hldump diff cpu.tar gpu.tar --rtol 1e-5 --ulp 4\n"
                    "  hldump diff run.tar:blur reference.npy --frame 3 --partial\n"
                    "  hldump diff out.tiff from_matlab.mat --permute 1,0,2",
                    {text_option("A", "A", "A file, FILE:NAME or a directory", arguments->a),
                     text_option("B", "B", "Another, of any format", arguments->b)},
                    [arguments](Terminal &terminal) { return run_diff(*arguments, terminal); }};
    declare_diff_options(command, arguments->options);
    arguments->input.declare(command, 2);
    return command;
}

} // namespace hldump::tool
