// hldump diff: where one run first departs from another.
#include "analysis/explain.h"
#include "cli/json_output.h"
#include "cli/options.h"

namespace hldump::tool {
namespace {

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
    const Stage &a = *stage.pair.a, &b = *stage.pair.b;
    Json entry = pair_json(stage);
    entry.update(
        {{"a", {{"type", name_of(*a.type)}, {"region", json_region(stage.region_a)}, {"computed", stage.computed_a}}},
         {"b", {{"type", name_of(*b.type)}, {"region", json_region(stage.region_b)}, {"computed", stage.computed_b}}},
         {"compared", found.compared},
         {"differing", found.differing},
         {"non_finite", found.non_finite},
         {"first", found.first ? difference_json(*found.first) : Json()},
         {"max_abs", json_number(found.max_absolute)},
         {"max_rel", json_number(found.max_relative)},
         {"max_ulp", is_float(*a.type) && is_float(*b.type) ? json_number(found.max_ulp) : Json()},
         {"psnr", json_number(stage.psnr)}});
    return entry;
}

Json diff_json(const DiffResult &result) {
    Json first;
    if (result.first) {
        first = pair_json(result.stages[*result.first]);
        first.update(difference_json(*result.stages[*result.first].comparison.first));
    }
    return {{"first", first},
            {"compared", result.compared},
            {"permute", result.likely_axis_order.empty() ? Json() : Json(result.likely_axis_order)},
            {"notes", result.notes}};
}

struct DiffLists {
    JsonList stages{"stages"}, only_a{"only_in_a"}, only_b{"only_in_b"};

    void add(const StageDiff &stage) {
        if (stage.pair.has_both()) {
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
    const DiffResult result = diff(a, b, pair_dumps(a, b, arguments.input.selection), arguments.options);
    explain(result, terminal.text);
    DiffLists lists;
    for (size_t i = 0; terminal.wants_json && i < result.stages.size(); i++) {
        lists.add(result.stages[i]);
    }
    return print_verdict(terminal, result.verdict, "equal", diff_json(result),
                         {&lists.stages, &lists.only_a, &lists.only_b});
}

} // namespace

Command diff_command() {
    const auto arguments = std::make_shared<DiffArguments>();
    Command command{"diff",
                    "Name the first stage and coordinate where B departs from A",
                    "  hldump diff old.tar new.tar\n"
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
