#include "replay/request.h"

#include <cstdlib>
#include <filesystem>

#include <CLI/CLI.hpp>

#include "core/error.h"
#include "core/text.h"

namespace hldump::tool {
namespace {

constexpr const char *replay_footer = R"(Examples:
  {0} phone.tar --frame 3 --capture host.tar && hldump diff phone.tar host.tar
  {0} phone.tar --frame 3 --set gain=1.5 --output out.tiff

Exit status: 0 if the pipeline succeeded, 1 if it failed, 2 for trouble.)";

void assign(Assignments &assignments, const std::string &text) {
    const size_t equals = text.find('=');
    const std::string name = equals == std::string::npos ? "" : text.substr(0, equals);
    if (!assignments.emplace(name, text.substr(equals + 1)).second) {
        fail("{} is given twice", name.empty() ? "an option without NAME=" : name);
    }
}

void declare_options(CLI::App &app, ReplayRequest &request) {
    const auto add = [&](const char *name, const char *value, const std::string &help,
                         const std::function<void(std::string)> &take) {
        app.add_option(name, help)->type_name(value)->each(take)->take_all();
    };
    app.add_option("CAPTURE", request.input, "The capture that holds the call")->type_name("");
    add("--frame", "N", "The call to run, where the capture holds several", [&](const std::string &text) {
        if (request.selection.frame = parse_integer(text); !request.selection.frame) {
            fail("--frame: '{}' is not a whole number", text);
        }
    });
    add("--pipeline", "NAME", "Its pipeline, where the capture holds several",
        [&](const std::string &text) { request.selection.pipeline = text; });
    add("--set", "NAME=VALUE", "Replace an argument by a file or, for a scalar, a number; may be repeated",
        [&](const std::string &text) { assign(request.replacements, text); });
    add("--capture", "FILE.tar", "Capture this run, as HLDUMP_CAPTURE does",
        [&](const std::string &text) { request.capture = text; });
    add("--output", "[NAME=]FILE", "Write an output; may be repeated",
        [&](const std::string &text) { assign(request.outputs, text); });
}

} // namespace

std::optional<ReplayRequest> parse_request(int argc, char **argv, const std::string &pipeline) {
    ReplayRequest request;
    const char *capture = std::getenv("HLDUMP_CAPTURE");
    request.capture = capture == nullptr ? "" : capture;

    const std::string program = std::filesystem::path(argv[0]).filename().string();
    CLI::App app(fmt::format("Runs a captured call of the pipeline {} again.", pipeline), program);
    app.footer(fmt::format(replay_footer, program));
#if CLI11_VERSION_MAJOR * 100 + CLI11_VERSION_MINOR >= 206
    app.get_formatter()->enable_footer_formatting(false); // or it would reflow the examples
#endif
    app.allow_extras();
    declare_options(app, request);
    try {
        app.parse(argc, argv);
    } catch (const CLI::Success &help) {
        app.exit(help);
        return std::nullopt;
    } catch (const CLI::ParseError &error) {
        fail("{}; see --help", error.what());
    }
    for (const std::string &extra : app.remaining()) {
        if (starts_with(extra, "-") && extra != "--") {
            fail("{} is not an option; see --help", extra);
        }
    }
    if (request.input.empty() || app.remaining_size() != 0) {
        fail("name one capture to replay; see --help");
    }
    if (request.replacements.count("") != 0) {
        fail("--set takes NAME=VALUE");
    }
    if (std::error_code unused; std::filesystem::equivalent(request.input, request.capture, unused)) {
        fail("this run's capture would replace {}, which it replays; give another with --capture", request.input);
    }
    return request;
}

} // namespace hldump::tool
