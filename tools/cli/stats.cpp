// hldump stats: one line a stage.
#include "compare/stats.h"

#include "cli/json_output.h"
#include "cli/options.h"
#include "compare/packing.h"
#include "core/progress.h"
#include "present/stats_text.h"

namespace hldump::tool {
namespace {

Json stats_json(const Frame &frame, const Stage &stage, const Stats &stats) {
    Json entry = json_stage(frame, stage.name);
    entry.update({{"type", name_of(*stage.type)},
                  {"region", json_region(stage.region)},
                  {"recomputed", stage.recompute != nullptr},
                  {"count", stats.count},
                  {"min", or_null(stats.min)},
                  {"max", stats.min ? json_number(*stats.max) : Json()},
                  {"mean", stats.min ? json_number(stats.mean) : Json()},
                  {"deviation", stats.min ? json_number(stats.deviation) : Json()},
                  {"zeros", stats.zeros},
                  {"nan", stats.nans},
                  {"inf", stats.infinities},
                  {"histogram", stats.histogram}});
    return entry;
}

// One Func that is too costly to recompute need not hide the others.
std::optional<Values> load_for_stats(const Stage &stage, bool is_alone, Terminal &terminal) {
    try {
        return load_packed(stage);
    } catch (const Error &error) {
        if (!stage.recompute || is_alone) {
            throw;
        }
        terminal.warn(error.what());
        return std::nullopt;
    }
}

struct StatsArguments {
    OneInput input;
    size_t bins = default_bins;
};

ExitStatus run_stats(const StatsArguments &arguments, Terminal &terminal) {
    const Dump dump = arguments.input.open(terminal);
    require_values(dump);
    JsonList stages("stages");
    StatsText text(dump);
    const bool is_alone = count_stages_with_values(dump) == 1;
    bool has_more = false;
    for (const Frame &frame : dump.frames) {
        report_progress("frames", &frame - dump.frames.data(), dump.frames.size());
        for (const Stage &stage : frame.stages) {
            has_more |= frame.algorithm != nullptr && !stage.has_values();
            if (const auto values = stage.has_values() ? load_for_stats(stage, is_alone, terminal) : std::nullopt) {
                const Stats stats = compute_stats(*values, arguments.bins);
                text.add(frame, stage, stats);
                if (terminal.wants_json) {
                    stages.push_back(stats_json(frame, stage, stats));
                }
            }
        }
    }
    text.write(terminal.text);
    if (has_more && dump.named_stage.empty() && arguments.input.options.selection.stages.empty()) {
        terminal.text.line("Add --stage '*' to recompute the Funcs that were not stored.", Tone::faint);
    }
    print_result(terminal, Json::object(), {&stages});
    return exit_clean;
}

} // namespace

Command stats_command() {
    const auto arguments = std::make_shared<StatsArguments>();
    Command command{"stats",
                    "Give each stage's range, mean, deviation, counts and histogram",
                    "  hldump stats run.tar\n"
                    "  hldump stats run.tar --stage 'blur*' --frame 3\n"
                    "  hldump stats weights.raw.gz --type fixed16:3 --shape 256,-1",
                    {{"--bins", "N", "How many bins the histogram has (default 16)",
                      [arguments](const std::string &text) { arguments->bins = integer_argument(text, 1, 4096); }}},
                    [arguments](Terminal &terminal) { return run_stats(*arguments, terminal); }};
    arguments->input.declare(command);
    return command;
}

} // namespace hldump::tool
