// Finds the Halide that a process has loaded, and its version, without linking it.
#pragma once

#include <dlfcn.h>
#include <link.h>

#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

#include "HalideRuntime.h"
#include "mangled_names.h"

namespace hldump::internal {

#define HLDUMP_TEXT_OF(value) HLDUMP_QUOTED(value)
#define HLDUMP_QUOTED(value) #value

// As LoadedHalide::version gives it.
#ifdef HALIDE_VERSION_MAJOR
inline constexpr const char *built_for_halide = HLDUMP_TEXT_OF(HALIDE_VERSION_MAJOR) "." HLDUMP_TEXT_OF(
    HALIDE_VERSION_MINOR) "." HLDUMP_TEXT_OF(HALIDE_VERSION_PATCH);
#else
inline constexpr const char *built_for_halide = HLDUMP_TEXT_OF(HLDUMP_COMPILER_MAJOR);
#endif

struct LoadedHalide {
    std::string path;
    void *handle = nullptr;
    void *define = nullptr; // Function::define

    // The first library that defines that function itself.
    static LoadedHalide find() {
        std::vector<std::string> paths;
        dl_iterate_phdr(
            [](dl_phdr_info *library, size_t, void *list) {
                static_cast<std::vector<std::string> *>(list)->emplace_back(library->dlpi_name);
                return 0;
            },
            &paths);
        Dl_info other = {};
        for (const std::string &path : paths) {
            void *handle = path.empty() ? nullptr : dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
            void *define = handle != nullptr ? dlsym(handle, HLDUMP_MANGLED_DEFINE) : nullptr;
            // Each of hldump's loaders has a stand-in.
            if (define != nullptr && dlsym(handle, "hldump_inject") == nullptr && dladdr(define, &other) != 0 &&
                path == other.dli_fname) {
                return {path, handle, define};
            }
        }
        return {};
    }

    // libHalide holds the text of HalideRuntime.h, which has the version from 17. Before that, only the
    // file's name does.
    std::string version() const {
        const auto *header = static_cast<const char *>(dlsym(handle, "halide_internal_runtime_header_HalideRuntime_h"));
        std::string numbers;
        for (const std::string part : {"MAJOR", "MINOR", "PATCH"}) {
            const std::string macro = "#define HALIDE_VERSION_" + part + " ";
            if (const char *found = header != nullptr ? std::strstr(header, macro.c_str()) : nullptr) {
                numbers += (numbers.empty() ? "" : ".") + std::to_string(std::atoi(found + macro.size()));
            }
        }
        const size_t digit = path.find_first_of("123456789", path.rfind('/') + 1);
        return !numbers.empty()             ? numbers
               : digit != std::string::npos ? std::to_string(std::atoi(&path[digit]))
                                            : "of an unknown version";
    }
};

} // namespace hldump::internal
