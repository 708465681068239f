// hldump run: captures a program whose source does not mention hldump.
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <iostream>

#include "cli/command.h"
#include "cli/run/child.h"
#include "cli/run/strip_algorithms.h"
#include "cli/terminal.h"
#include "core/error.h"
#include "core/text.h"
#include "hldump.h"
#include "reader/dump.h"
#include "reader/parts.h"

namespace hldump::tool {
namespace {

namespace fs = std::filesystem;

struct RunArguments {
    std::string output = "run.tar";
    bool leaves_algorithm_out = false;
    std::vector<std::string> command;
};

// Checked by the runtime's own parser, which would otherwise only warn, from inside the program.
void pass_setting(const char *name, const std::string &value) {
    const hldump_status status = hldump_set(name, value.c_str());
    if (status.code != HLDUMP_OK) {
        fail("{}", status.cause);
    }
    setenv(name, value.c_str(), 1);
}

void prepend_to(const char *variable, const std::string &entry) {
    const char *old = std::getenv(variable);
    setenv(variable, (old != nullptr && *old != 0 ? entry + ':' + old : entry).c_str(), 1);
}

// Returns whether this hldump has the library that instruments JIT pipelines.
bool preload_loader() {
    std::error_code unused;
    const fs::path folder = fs::read_symlink("/proc/self/exe", unused).parent_path();
    for (const char *libraries : {HLDUMP_INSTALLED_LIBRARIES, "../lib/hldump"}) {
        const fs::path loader = (folder / libraries / "libhldump_run.so").lexically_normal();
        if (!fs::exists(loader)) {
            continue;
        }
        // LD_PRELOAD splits at spaces.
        const bool has_space = loader.string().find(' ') != std::string::npos;
        if (has_space) {
            prepend_to("LD_LIBRARY_PATH", loader.parent_path());
        }
        prepend_to("LD_PRELOAD", has_space ? loader.filename() : loader);
        // AddressSanitizer would otherwise refuse to start behind any preloaded library.
        prepend_to("ASAN_OPTIONS", "verify_asan_link_order=0");
        return true;
    }
    return false;
}

// Each process writes a file of its own in here, so that none can replace another's.
fs::path make_folder_beside(const fs::path &output) {
    if (output.string().find_first_of("{}") != std::string::npos ||
        (fs::exists(output) && !fs::is_regular_file(output))) {
        fail("{}: run writes one ordinary file; for a pipe, {{n}} or {{pid}}, set HLDUMP_CAPTURE instead",
             output.string());
    }
    fs::create_directories(output.parent_path());
    std::string folder = output.string() + ".running-XXXXXX";
    if ((fs::exists(output) && access(output.c_str(), W_OK) != 0) || mkdtemp(folder.data()) == nullptr) {
        fail("cannot write {}: {}", output.string(), std::strerror(errno));
    }
    return folder;
}

// Returns how many captures there were. With none, an older one stays.
size_t move_into_place(const fs::path &folder, const fs::path &output) {
    std::vector<fs::path> captures(fs::directory_iterator(folder), {});
    std::sort(captures.begin(), captures.end(),
              [](const fs::path &a, const fs::path &b) { return natural_less(a.stem().string(), b.stem().string()); });
    if (!captures.empty()) {
        for (const auto &[number, older] : later_parts(output)) {
            fs::remove(older);
        }
    }
    for (size_t i = captures.size(); i-- > 0;) {
        if (fs::exists(output)) {
            fs::permissions(captures[i], fs::status(output).permissions());
        }
        fs::rename(captures[i], i == 0 ? output : part_path(output, int64_t(i) + 1));
    }
    std::error_code unused; // a child that outlives the program may be writing there
    fs::remove(folder, unused);
    return captures.size();
}

// Returns whether it holds any value of a stage, or a frame that went wrong.
bool summarise(const std::string &path, size_t files) {
    const Dump dump = open_dump(path);
    std::vector<std::string> pipelines;
    size_t stages = 0;
    bool went_wrong = false;
    for (const Frame &frame : dump.frames) {
        if (std::find(pipelines.begin(), pipelines.end(), frame.pipeline) == pipelines.end()) {
            pipelines.push_back(frame.pipeline);
        }
        stages += std::count_if(frame.stages.begin(), frame.stages.end(), std::mem_fn(&Stage::has_values));
        went_wrong |= !frame.finished || frame.result != 0;
    }
    std::cerr << printable(fmt::format("hldump: captured {} of {}, with {}, in {}{}",
                                       counted(dump.frames.size(), "call"), counted(pipelines.size(), "pipeline"),
                                       counted(stages, "stored stage"), path,
                                       files > 1 ? " and " + counted(files - 1, "part") + " beside it" : ""))
              << '\n'
              << printable("hldump: next, run: hldump check " + shell_word(path)) << '\n';
    return stages > 0 || went_wrong;
}

ExitStatus run_program(const RunArguments &arguments) {
    if (arguments.command.empty()) {
        fail("give the program after --, as in: hldump run -o run.tar -- ./my_program");
    }
    const fs::path output = fs::weakly_canonical(fs::absolute(arguments.output));
    const fs::path folder = make_folder_beside(output);
    setenv("HLDUMP_CAPTURE", (folder / "{pid}.tar").c_str(), 1);
    setenv("HLDUMP_UNDER_RUN", "1", 1);
    if (arguments.leaves_algorithm_out) {
        setenv("HLDUMP_ALGORITHM", "off", 1);
    }
    const bool sees_jit = preload_loader();
    int status = 0;
    try {
        status = run_child(arguments.command);
    } catch (const Error &) {
        fs::remove(folder);
        throw;
    }

    // A pipeline that was instrumented before this run brings its algorithm along.
    if (arguments.leaves_algorithm_out) {
        for (const fs::path &capture : std::vector<fs::path>(fs::directory_iterator(folder), {})) {
            strip_algorithms(capture);
        }
    }
    const size_t files = move_into_place(folder, output);
    bool has_content = false;
    try {
        has_content = files > 0 && summarise(arguments.output, files);
    } catch (const Error &error) {
        std::cerr << "hldump: " << printable(error.what()) << '\n';
    }
    if (files == 0) {
        std::cerr
            << "hldump: no pipeline was seen, so nothing was captured"
            << (fs::exists(output) ? ", and the older capture is still there" : "") << ". The likely reasons:\n"
            << "  - Its pipelines are compiled ahead of time and are not instrumented. Add "
               "hldump_instrument(<library>)\n    to CMakeLists.txt, or -p libhldump_plugin.so to the generator's "
               "command.\n"
            << (sees_jit ? "  - It JIT-compiles with a static libHalide, or with another version than hldump's.\n"
                         : "  - It JIT-compiles, and this hldump was built without a shared libHalide on Linux.\n")
            << "    Call hldump::instrument on the pipeline's output.\n"
            << (std::getenv("HLDUMP_FRAMES") != nullptr ? "  - The frames chosen, which count from 0, never came.\n"
                                                        : "");
    }
    if (status != 0) {
        end_like(status);
    }
    return has_content ? exit_clean : exit_trouble;
}

} // namespace

Command run_command() {
    const auto arguments = std::make_shared<RunArguments>();
    const auto setting = [](const char *name) {
        return [name](const std::string &value) { pass_setting(name, value); };
    };
    Command command{
        "run",
        "Run the program after --, unchanged, and capture its pipelines",
        "  hldump run -o run.tar -- ./my_program input.png\n"
        "  hldump run -o run.tar --frames 0 -- python my_script.py",
        {{"-o,--output", "FILE", "The capture; run.tar by default",
          [arguments](const std::string &path) { arguments->output = path; }},
         {"--filter", "PATTERNS", "The stages to record, such as 'blur*,-blur_y'", setting("HLDUMP_FILTER")},
         {"--frames", "LIST", "The calls to record, counted from 0, such as 0,3-5", setting("HLDUMP_FRAMES")},
         {"--limit", "SIZE", "Stop each process's capture at this size, such as 500M", setting("HLDUMP_LIMIT")},
         {"--no-algorithm", "", "Keep definitions and schedules out of the capture; check then verifies nothing",
          [arguments](const std::string &) { arguments->leaves_algorithm_out = true; }}},
        [arguments](Terminal & /*terminal*/) { return run_program(*arguments); }};
    command.take_program = [arguments](std::vector<std::string> words) { arguments->command = std::move(words); };
    return command;
}

} // namespace hldump::tool
