#include "hldump_replay.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <filesystem>
#include <getopt.h>
#include <map>

#include "core/error.h"
#include "core/text.h"
#include "reader/format/tar.h"
#include "reader/select.h"
#include "replay/arguments.h"
#include "writer/output.h"
#include "writer/write.h"

namespace hldump::tool {
namespace {

constexpr const char *replay_usage = R"(Runs a captured call of the pipeline {1} again.
Usage: {0} CAPTURE [OPTIONS]

  --frame N              The call to run, where the capture holds several
  --pipeline NAME        Its pipeline, where the capture holds several
  --set NAME=VALUE       Replace an argument by a file or, for a scalar, a number; may be repeated
  --capture FILE.tar     Capture this run, as HLDUMP_CAPTURE does
  --output [NAME=]FILE   Write an output; may be repeated

Examples:
  {0} phone.tar --frame 3 --capture host.tar && hldump diff phone.tar host.tar
  {0} phone.tar --frame 3 --set gain=1.5 --output out.tiff

Exit status: 0 if the pipeline succeeded, 1 if it failed, 2 for trouble.
)";

using Assignments = std::map<std::string, std::string>;

struct ReplayRequest {
    bool help = false;
    std::string input, capture;
    Selection selection;
    Assignments replacements, outputs;
};

void assign(Assignments &assignments, const std::string &text) {
    const size_t equals = text.find('=');
    const std::string name = equals == std::string::npos ? "" : text.substr(0, equals);
    if (!assignments.emplace(name, text.substr(equals + 1)).second) {
        fail("{} is given twice", name.empty() ? "an option without NAME=" : name);
    }
}

ReplayRequest parse_request(int argc, char **argv) {
    const option options[] = {{"frame", required_argument, nullptr, 'f'},
                              {"pipeline", required_argument, nullptr, 'p'},
                              {"set", required_argument, nullptr, 's'},
                              {"capture", required_argument, nullptr, 'c'},
                              {"output", required_argument, nullptr, 'o'},
                              {"help", no_argument, nullptr, 'h'},
                              {}};
    ReplayRequest request;
    const char *capture = std::getenv("HLDUMP_CAPTURE");
    request.capture = capture == nullptr ? "" : capture;
    for (int code = 0; (code = getopt_long(argc, argv, ":h", options, nullptr)) != -1;) {
        switch (code) {
        case 'f':
            if (request.selection.frame = parse_integer(optarg); !request.selection.frame) {
                fail("--frame: '{}' is not a whole number", optarg);
            }
            break;
        case 'p':
            request.selection.pipeline = optarg;
            break;
        case 's':
            assign(request.replacements, optarg);
            break;
        case 'c':
            request.capture = optarg;
            break;
        case 'o':
            assign(request.outputs, optarg);
            break;
        case 'h':
            request.help = true;
            return request;
        default:
            fail("{} {}; see --help", argv[optind - 1], code == ':' ? "needs a value" : "is not an option");
        }
    }
    if (optind != argc - 1) {
        fail("name one capture to replay; see --help");
    }
    if (request.replacements.count("") != 0) {
        fail("--set takes NAME=VALUE");
    }
    request.input = argv[optind];
    if (std::error_code unused; std::filesystem::equivalent(request.input, request.capture, unused)) {
        fail("this run's capture would replace {}, which it replays; give another with --capture", request.input);
    }
    return request;
}

void say(const std::string &message) {
    std::fprintf(stderr, "replay: %s\n", printable(message).c_str());
}

// Another build may have another name, so a pipeline is recognised by its first output.
const Frame &choose_frame(Dump &dump, const Selection &selection, const std::vector<std::string> &outputs) {
    if (std::all_of(dump.frames.begin(), dump.frames.end(),
                    [](const Frame &frame) { return frame.arguments.empty(); })) {
        fail("{} holds no arguments; capture with HLDUMP_ARGUMENTS=on", dump.path);
    }
    const auto is_ours = [&](const Frame &frame) {
        return std::any_of(frame.arguments.begin(), frame.arguments.end(),
                           [&](const Argument &argument) { return argument.name == outputs[0]; });
    };
    const bool has_ours = selection.pipeline.empty() && std::any_of(dump.frames.begin(), dump.frames.end(), is_ours);
    const auto unwanted = [&](const Frame &frame) { return has_ours ? !is_ours(frame) : frame.arguments.empty(); };
    dump.frames.erase(std::remove_if(dump.frames.begin(), dump.frames.end(), unwanted), dump.frames.end());
    select(dump, selection);
    if (const std::vector<std::string> pipelines = pipeline_names(dump); pipelines.size() > 1) {
        fail("{} holds several pipelines; choose one with --pipeline: {}", dump.path, name_list(pipelines));
    }
    if (dump.frames.size() > 1) {
        fail("{} holds {} frames; choose one with --frame", dump.path, dump.frames.size());
    }
    return dump.frames[0];
}

const Argument *find_captured(const Frame &frame, const std::string &name) {
    const Argument *namesake = nullptr;
    int namesakes = 0;
    for (const Argument &argument : frame.arguments) {
        if (argument.name == name) {
            return &argument;
        }
        if (base_name(argument.name) == base_name(name)) {
            namesake = &argument;
            namesakes++;
        }
    }
    return namesakes == 1 ? namesake : nullptr;
}

void require_known(const Assignments &assignments, const std::vector<std::string> &names, const char *noun) {
    for (const auto &[name, value] : assignments) {
        if (std::count(names.begin(), names.end(), name) == 0) {
            fail("the pipeline has no {} '{}'; it has {}", noun, name, name_list(names));
        }
    }
}

// Runs the pipeline with its capture going to `path`. A member after the first tells which frame
// this is, since the runtime counts from 0.
int run_captured(const std::function<int()> &run, const std::string &path, int64_t frame) {
    constexpr uint64_t first_member_size = 2 * tar_block_size;
    OutputFile file(path);
    CallbackSink sink([&](std::string_view bytes) {
        if (file.size() < first_member_size && file.size() + bytes.size() >= first_member_size) {
            const size_t rest = first_member_size - file.size();
            file.append(bytes.substr(0, rest));
            file.append(tar_member("@replay.json", fmt::format("{{\"frame\": {}}}", frame)));
            file.publish();
            bytes.remove_prefix(rest);
        }
        file.append(bytes);
    });
    // A choice of frames that was meant for the first run would leave this one out.
    hldump_set("HLDUMP_FRAMES", "");
    if (const hldump_status status = hldump_capture_to_sink(sink.get()); status.code != HLDUMP_OK) {
        fail("{}", status.cause);
    }
    const int result = run();
    const bool recorded = file.size() > first_member_size + 2 * tar_block_size;
    hldump_end_capture();
    sink.rethrow();
    if (!recorded && result == 0) {
        fail("nothing was captured; build the pipeline with hldump::instrument, or use --output");
    }
    file.commit();
    return result;
}

int replay(ReplayRequest request, const halide_filter_metadata_t &metadata, int (*pipeline)(void **)) {
    std::vector<std::string> names, outputs;
    for (int i = 0; i < metadata.num_arguments; i++) {
        names.emplace_back(metadata.arguments[i].name);
        if (metadata.arguments[i].kind == halide_argument_kind_output_buffer) {
            outputs.push_back(names.back());
        }
    }
    if (auto unnamed = request.outputs.extract("")) {
        unnamed.key() = outputs[0];
        if (outputs.size() > 1 || !request.outputs.insert(std::move(unnamed)).inserted) {
            fail("give --output as NAME=FILE, for one of {}", name_list(outputs));
        }
    }
    require_known(request.replacements, names, "argument");
    require_known(request.outputs, outputs, "output");

    Dump dump = open_dump(request.input);
    for (const std::string &warning : dump.warnings) {
        say("warning: " + warning);
    }
    const Frame &frame = choose_frame(dump, request.selection, outputs);
    for (const Argument &captured : frame.arguments) {
        if (std::none_of(names.begin(), names.end(),
                         [&](const std::string &name) { return find_captured(frame, name) == &captured; })) {
            say(fmt::format("warning: this pipeline does not take the captured argument {}", captured.name));
        }
    }
    std::deque<CallArgument> arguments;
    std::vector<void *> pointers;
    for (const std::string &name : names) {
        const auto replacement = request.replacements.find(name);
        with_context("argument " + name, [&] {
            arguments.emplace_back(metadata.arguments[pointers.size()], find_captured(frame, name),
                                   replacement == request.replacements.end() ? std::nullopt
                                                                             : std::optional(replacement->second));
        });
        pointers.push_back(arguments.back().pointer());
    }

    const auto run = [&] { return pipeline(pointers.data()); };
    const int result = request.capture.empty() ? run() : with_context(request.capture, [&] {
        return run_captured(run, request.capture, frame.number);
    });
    if (result != 0) {
        say(fmt::format("{} returned the error {}", frame_text(frame), result));
        return 1;
    }
    for (const auto &[name, path] : request.outputs) {
        const Array &values = arguments[std::find(names.begin(), names.end(), name) - names.begin()].values();
        write_tensors(path, {{name, values.type, values.box, false, [&] { return values; }}}, {extension_of(path)});
    }
    std::puts(printable(fmt::format("Replayed {}, from {}, on {}.", frame_text(frame), frame.target, metadata.target))
                  .c_str());
    return 0;
}

} // namespace
} // namespace hldump::tool

int hldump::replay_main(int argc, char **argv, const halide_filter_metadata_t *metadata, int (*pipeline)(void **)) {
    try {
        tool::skip_hdf5_exit_handler();
        const tool::ReplayRequest request = tool::parse_request(argc, argv);
        if (request.help) {
            fmt::print(tool::replay_usage, std::filesystem::path(argv[0]).filename().string(), metadata->name);
            return 0;
        }
        return tool::replay(request, *metadata, pipeline);
    } catch (const std::exception &error) {
        tool::say(error.what());
        return 2;
    }
}
