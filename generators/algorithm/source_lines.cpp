#include "source_lines.h"

#ifdef HLDUMP_LIBBACKTRACE_HEADER

#include HLDUMP_LIBBACKTRACE_HEADER
#include <dlfcn.h>
#include <sys/stat.h>

#include <cinttypes>
#include <fstream>
#include <mutex>

#include "../hooks/algorithm_nodes.h"
#include "../hooks/call_hooks.h"
#include "../hooks/redirect_calls.h"

namespace hldump::internal {

// Resolving an address takes far longer than noting it, and most Funcs are never instrumented.
struct CallSite {
    std::vector<uintptr_t> callers; // innermost first, without those in libHalide
    std::string python_line;
};

namespace {

void ignore_error(void * /*context*/, const char * /*message*/, int /*number*/) {
}

// A state knows only the libraries that were loaded when it was first asked, and cannot be freed.
backtrace_state *debug_information() {
    static std::mutex mutex;
    static backtrace_state *state;
    static uint64_t libraries;
    const std::lock_guard<std::mutex> lock(mutex);
    if (const uint64_t count = count_loaded_libraries(); std::exchange(libraries, count) != count || state == nullptr) {
        state = backtrace_create_state(nullptr, 1, ignore_error, nullptr);
    }
    return state;
}

template<typename Result, typename... Arguments>
Result call_python(const char *function, Arguments... arguments) {
    const auto found = reinterpret_cast<Result (*)(Arguments...)>(dlsym(RTLD_DEFAULT, function));
    return found != nullptr ? found(arguments...) : Result();
}

// By name, since the process need not have Python in it.
std::string running_python_line() {
    if (call_python<int>("Py_IsInitialized") == 0 || call_python<int>("PyGILState_Check") == 0) {
        return "";
    }
    void *frame = call_python<void *>("PyEval_GetFrame");
    void *code = frame != nullptr ? call_python<void *>("PyFrame_GetCode", frame) : nullptr;
    if (code == nullptr) {
        return "";
    }
    void *name = call_python<void *>("PyObject_GetAttrString", code, "co_filename");
    void *bytes = name != nullptr ? call_python<void *>("PyUnicode_EncodeFSDefault", name) : nullptr;
    const char *file = bytes != nullptr ? call_python<const char *>("PyBytes_AsString", bytes) : nullptr;
    const int number = call_python<int>("PyFrame_GetLineNumber", frame);
    std::string line = file != nullptr && number > 0 ? file + (':' + std::to_string(number)) : "";
    if (file == nullptr) {
        call_python<void>("PyErr_Clear");
    }
    for (void *object : {bytes, name, code}) {
        call_python<void>("Py_DecRef", object);
    }
    return line;
}

struct Line {
    std::string place;  // "file:line"
    uintptr_t code = 0; // what it was compiled to
};

// Halide makes a Generator's inputs with none of the user's code on the stack.
bool is_plumbing(uintptr_t address) {
    Dl_info found;
    const std::string path = dladdr(reinterpret_cast<void *>(address), &found) != 0 ? found.dli_fname : "";
    const std::string library = path.substr(path.rfind('/') + 1);
    return starts_with(library, "libc.so") || starts_with(library, "libhldump_");
}

// The first caller that is not Halide's own inline code decides, whether or not it has a line.
Line line_of(const CallSite &site) {
    if (!site.python_line.empty()) {
        return {site.python_line};
    }
    struct Place {
        bool is_halides = false;
        std::string line;
    };
    const auto at_line = [](void *context, uintptr_t, const char *file, int line, const char *) {
        Place &place = *static_cast<Place *>(context);
        place.is_halides = file != nullptr && (ends_with(file, "/Halide.h") || ends_with(file, "/GenGen.cpp"));
        if (file != nullptr && !place.is_halides) {
            place.line = std::string(file) + ':' + std::to_string(line);
        }
        return place.is_halides ? 0 : 1;
    };
    const auto at_symbol = [](void *context, uintptr_t, const char *name, uintptr_t, uintptr_t) {
        static_cast<Place *>(context)->is_halides |=
            name != nullptr && (starts_with(name, "_ZN6Halide") || starts_with(name, "_ZNK6Halide"));
    };
    for (const uintptr_t address : site.callers) {
        if (is_plumbing(address)) {
            break;
        }
        Place place;
        backtrace_pcinfo(debug_information(), address, at_line, ignore_error, &place);
        if (!place.line.empty()) {
            return {place.line, address};
        }
        backtrace_syminfo(debug_information(), address, at_symbol, ignore_error, &place);
        if (!place.is_halides) {
            break;
        }
    }
    return {};
}

// Nothing for a file that was edited after `code` was built from it, since its lines may have moved.
std::vector<std::string> read_source(const std::string &path, uintptr_t code) {
    struct stat source = {}, program = {};
    Dl_info found;
    if (stat(path.c_str(), &source) != 0 || !S_ISREG(source.st_mode) ||
        (dladdr(reinterpret_cast<void *>(code), &found) != 0 && stat(found.dli_fname, &program) == 0 &&
         source.st_mtime > program.st_mtime)) {
        return {};
    }
    std::vector<std::string> lines;
    std::ifstream file(path, std::ios::binary);
    for (std::string line; std::getline(file, line);) {
        lines.push_back(line);
    }
    return lines;
}

// FNV-1a, without the blanks at either end.
std::string hash_of_line(std::string line) {
    line.erase(line.find_last_not_of(" \t\r") + 1);
    line.erase(0, line.find_first_not_of(" \t\r"));
    uint64_t hash = 0xcbf29ce484222325;
    for (const char byte : line) {
        hash = (hash ^ static_cast<uint8_t>(byte)) * 0x100000001b3;
    }
    char digits[17];
    std::snprintf(digits, sizeof digits, "%016" PRIX64, hash);
    return digits;
}

// The user's code may call a directive's hook directly, so this stack begins with hldump's own functions.
CallSitePtr directive_site() {
    CallSite site = {{}, running_python_line()};
    const auto step = [](void *context, uintptr_t address) {
        std::vector<uintptr_t> &callers = static_cast<CallSite *>(context)->callers;
        if (!is_in_halide(address)) {
            callers.push_back(address);
        }
        return callers.size() < 20 ? 0 : 1;
    };
    if (site.python_line.empty()) {
        backtrace_simple(debug_information(), 0, step, ignore_error, &site);
    }
    return std::make_shared<const CallSite>(std::move(site));
}

bool is_in_hook(uintptr_t address) {
    bool is_ours = false;
    const auto at_symbol = [](void *context, uintptr_t, const char *name, uintptr_t, uintptr_t) {
        *static_cast<bool *>(context) =
            name != nullptr && (starts_with(name, "_ZN6hldump8internal") || starts_with(name, "_ZZN6hldump8internal"));
    };
    backtrace_syminfo(debug_information(), address, at_symbol, ignore_error, &is_ours);
    return is_ours || is_plumbing(address);
}

SettingLines lines_of(const SettingSites &sites) {
    SettingLines lines;
    for (const auto &[setting, site] : sites) {
        if (site == nullptr) {
            continue;
        }
        const auto first = std::find_if_not(site->callers.begin(), site->callers.end(), is_in_hook);
        if (const Line line = line_of({{first, site->callers.end()}, site->python_line}); !line.place.empty()) {
            lines[setting] = line.place;
        }
    }
    return lines;
}

DefinitionLines lines_of(const Function &function, size_t stage, const Definition &definition) {
    DefinitionLines lines = {lines_of(setting_sites(function, stage, definition)), {}};
    for (const Specialization &branch : definition.specializations()) {
        lines.specializations.push_back(lines_of(function, stage, branch.definition));
    }
    return lines;
}

ScheduleLines lines_of(const Function &function) {
    ScheduleLines lines = {lines_of(setting_sites(function)), {lines_of(function, 0, function.definition())}};
    for (const Definition &update : function.updates()) {
        lines.definitions.push_back(lines_of(function, lines.definitions.size(), update));
    }
    return lines;
}

// Without the first, is_in_halide knows nothing.
bool observe_front_end() {
    const bool is_possible = observe_definitions(note_definition);
    if (is_possible) {
        observe_directives(directive_site);
    }
    return is_possible;
}

[[maybe_unused]] const bool is_observing = observe_front_end();

} // namespace

void note_definition(const Function &function) {
    struct Walk {
        bool reached_halide;
        CallSite site;
    } walk = {false, {{}, running_python_line()}};
    const auto step = [](void *context, uintptr_t address) {
        auto &[reached_halide, site] = *static_cast<Walk *>(context);
        if (is_in_halide(address)) {
            reached_halide = true;
        } else if (reached_halide) {
            site.callers.push_back(address);
        }
        // Enough to get past the templates in Halide.h.
        return site.callers.size() < 12 ? 0 : 1;
    };
    backtrace_simple(debug_information(), 0, step, ignore_error, &walk);
#ifdef __cpp_exceptions
    try {
        note_written_form(function, std::make_shared<const CallSite>(std::move(walk.site)));
    } catch (...) { // NOLINT(bugprone-empty-catch): the Func then has no line and no written form
    }
#else
    note_written_form(function, std::make_shared<const CallSite>(std::move(walk.site)));
#endif
}

SourceLines source_lines_of(const std::vector<Function> &outputs, const WrittenFuncs &written) {
    SourceLines lines;
    std::map<std::string, std::vector<std::string>> files;
    const auto add_hash = [&](const Line &line) {
        const size_t colon = line.place.rfind(':');
        const auto [file, is_new] = files.try_emplace(line.place.substr(0, colon));
        if (is_new) {
            file->second = read_source(file->first, line.code);
        }
        if (const size_t index = std::stoul(line.place.substr(colon + 1)) - 1; index < file->second.size()) {
            lines.hashes[line.place] = hash_of_line(file->second[index]);
        }
    };
    for (const auto &[parameter, is_output] : parameters_of(outputs)) {
        lines.arguments[parameter.name()] = lines_of(setting_sites(parameter));
    }
    for (const auto &[name, function] : build_environment(outputs)) {
        lines.schedules[name] = lines_of(function);
    }
    for (const auto &[name, func] : written) {
        for (const WrittenDefinition &definition : func->definitions) {
            const Line line = definition.site != nullptr ? line_of(*definition.site) : Line();
            lines.by_func[name].push_back(line.place);
            if (!line.place.empty()) {
                add_hash(line);
            }
        }
    }
    return lines;
}

} // namespace hldump::internal

#else

void hldump::internal::note_definition(const Function & /*function*/) {
}

hldump::internal::SourceLines hldump::internal::source_lines_of(const std::vector<Function> & /*outputs*/,
                                                                const WrittenFuncs & /*written*/) {
    return {};
}

#endif
