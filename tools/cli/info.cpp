// hldump info: what a file holds, without reading its values.
#include <algorithm>

#include "cli/json_output.h"
#include "cli/options.h"
#include "core/text.h"

namespace hldump::tool {
namespace {

Json json_type(std::optional<Type> type) {
    return type ? Json(name_of(*type)) : Json();
}

Json frame_json(const Frame &frame) {
    Json stages = Json::array();
    for (const Stage &stage : frame.stages) {
        stages.push_back({{"stage", stage.name},
                          {"type", json_type(stage.type)},
                          {"region", stage.has_values() ? json_region(stage.region) : Json()},
                          {"records", stage.record_count},
                          {"output", stage.output},
                          {"complex", stage.complex},
                          {"undef", stage.undef},
                          {"unproven", stage.unproven},
                          {"not_captured", stage.has_values() ? Json() : Json(stage.absence)}});
    }
    Json arguments = Json::array();
    for (const Argument &argument : frame.arguments) {
        arguments.push_back({{"name", argument.name},
                             {"kind", argument.kind},
                             {"type", json_type(argument.type)},
                             {"region", json_region(argument.region)}});
    }
    return {{"frame", frame.number},
            {"pipeline", frame.pipeline.empty() ? Json() : Json(frame.pipeline)},
            {"target", frame.target.empty() ? Json() : Json(frame.target)},
            {"finished", frame.finished},
            {"result", frame.finished ? Json(frame.result) : Json()},
            {"message", frame.message.empty() ? Json() : Json(frame.message)},
            {"algorithm", frame.algorithm ? Json(frame.algorithm->id) : Json()},
            {"stages", stages},
            {"arguments", arguments}};
}

// All that is shown of a frame but its number, so that a run of like frames can be shown once.
Table frame_table(const Dump &dump, const Frame &frame) {
    Table table("<<<><");
    table.add({"stage", "type", "region", dump.is_capture() ? "records" : "", ""}, Tone::heading);
    for (const Stage &stage : frame.stages) {
        const std::string type = stage.type ? name_of(*stage.type) : "";
        if (!stage.has_values()) {
            table.add({stage.name, type,
                       fmt::format("{}: {}", dump.is_capture() ? "not captured" : "not read", stage.absence)},
                      Tone::faint);
            continue;
        }
        std::vector<std::string> remarks;
        for (const auto &[applies, remark] :
             {std::pair(stage.output && dump.is_capture(), "output"), std::pair(stage.undef, "uses undef"),
              std::pair(stage.unproven, "unproven"), std::pair(stage.complex, "complex")}) {
            if (applies) {
                remarks.emplace_back(remark);
            }
        }
        table.add({stage.name, type, box_text(stage.region), dump.is_capture() ? grouped(stage.record_count) : "",
                   fmt::format("{}", fmt::join(remarks, ", "))});
    }
    for (const Argument &argument : frame.arguments) {
        const bool has_value = argument.kind == "scalar" && argument.read && argument.region.empty();
        const std::optional<Array> value = has_value ? std::optional(argument.read()) : std::nullopt;
        table.add({argument.name, argument.type ? name_of(*argument.type) : "handle",
                   value && value->box.empty() ? "= " + value->at({}).text() : box_text(argument.region), "",
                   argument.kind + (argument.kind == "embedded" ? " buffer" : " argument")});
    }
    return table;
}

std::string frame_remarks(const Frame &frame) {
    return fmt::format("{}{}{}", frame.target.empty() ? "" : ", on " + frame.target,
                       frame.whole_allocations ? ", whole allocations" : "",
                       !frame.finished     ? ", unfinished"
                       : frame.result != 0 ? fmt::format(", returned the error {}", frame.result)
                                           : "");
}

void describe_frames(const Dump &dump, Text &text) {
    for (const std::string &pipeline : pipeline_names(dump)) {
        std::vector<const Frame *> frames;
        std::vector<std::string> looks;
        for (const Frame &frame : dump.frames) {
            if (frame.pipeline == pipeline) {
                Text look;
                frame_table(dump, frame).write(look);
                frames.push_back(&frame);
                looks.push_back(look.str() + frame_remarks(frame));
            }
        }
        for (size_t first = 0, end = 0; first < frames.size(); first = end) {
            const Frame &frame = *frames[first];
            do {
                end++;
            } while (end < frames.size() && looks[end] == looks[first] &&
                     frames[end]->number - 1 == frames[end - 1]->number);
            text.line();
            if (!pipeline.empty()) {
                const std::string which = end == first + 1 ? frame_text(frame)
                                                           : fmt::format("{} frames {} to {}", pipeline, frame.number,
                                                                         frames[end - 1]->number);
                text.line(which + frame_remarks(frame),
                          frame.finished && frame.result == 0 ? Tone::heading : Tone::warning);
            }
            frame_table(dump, frame).write(text);
        }
    }
}

ExitStatus run_info(const Dump &dump, Terminal &terminal) {
    Json frames = Json::array();
    if (terminal.wants_json) {
        std::transform(dump.frames.begin(), dump.frames.end(), std::back_inserter(frames), frame_json);
    } else {
        const bool by_frame = dump.is_capture() || dump.frames.size() > 1;
        terminal.text.line(fmt::format("{}: {}, {}", dump.path, dump.format,
                                       by_frame ? counted(dump.frames.size(), "frame")
                                                : counted(count_stages_with_values(dump), "array")));
        describe_frames(dump, terminal.text);
    }
    print_result(terminal, {{"path", dump.path}, {"format", dump.format}, {"frames", std::move(frames)}});
    return exit_clean;
}

} // namespace

Command info_command() {
    const auto input = std::make_shared<OneInput>();
    Command command{"info",
                    "List the frames and stages, and what was not captured",
                    "  hldump info run.tar\n"
                    "  hldump info weights.safetensors --json",
                    {},
                    [input](Terminal &terminal) { return run_info(input->open(terminal), terminal); }};
    input->declare(command);
    return command;
}

} // namespace hldump::tool
