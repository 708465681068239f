// Finds the Halide that a process has loaded, and its version, with nothing but libc.
#pragma once

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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
    char path[PATH_MAX] = "";
    void *handle = nullptr; // null if there is none
    void *function = nullptr;

    // The first library that defines this function of Halide's itself.
    explicit LoadedHalide(const char *symbol = HLDUMP_MANGLED_DEFINE) {
        for (int index = 0; take_path(index); index++) {
            handle = path[0] == 0 ? nullptr : dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
            function = handle != nullptr ? dlsym(handle, symbol) : nullptr;
            // Each of hldump's loaders has a stand-in.
            if (Dl_info owner = {}; function != nullptr && dlsym(handle, "hldump_inject") == nullptr &&
                                    dladdr(function, &owner) != 0 && strcmp(path, owner.dli_fname) == 0) {
                return;
            }
            if (handle != nullptr) {
                dlclose(handle);
            }
        }
        handle = function = nullptr;
    }

    struct Version {
        char text[40];
    };

    // libHalide holds the text of HalideRuntime.h, which has the version from 17. Before that, only the
    // file's name does.
    Version version() const {
        const auto *header = static_cast<const char *>(dlsym(handle, "halide_internal_runtime_header_HalideRuntime_h"));
        const auto number_after = [&](const char *macro) {
            const char *found = header != nullptr ? strstr(header, macro) : nullptr;
            return found != nullptr ? atoi(found + strlen(macro)) : -1;
        };
        const char *slash = strrchr(path, '/'), *digit = strpbrk(slash != nullptr ? slash : path, "123456789");
        Version version = {"of an unknown version"};
        if (const int major = number_after("#define HALIDE_VERSION_MAJOR "); major >= 0) {
            snprintf(version.text, sizeof version.text, "%d.%d.%d", major,
                     number_after("#define HALIDE_VERSION_MINOR "), number_after("#define HALIDE_VERSION_PATCH "));
        } else if (digit != nullptr) {
            snprintf(version.text, sizeof version.text, "%d", atoi(digit));
        }
        return version;
    }

private:
    // One at a time, since nothing may be opened while the list is being walked.
    bool take_path(int index) {
        struct Search {
            int left;
            char *path;
        } search = {index, path};
        const auto visit = [](dl_phdr_info *library, size_t, void *context) {
            auto &[left, into] = *static_cast<Search *>(context);
            return left-- == 0 && snprintf(into, PATH_MAX, "%s", library->dlpi_name) >= 0 ? 1 : 0;
        };
        return dl_iterate_phdr(visit, &search) != 0;
    }
};

} // namespace hldump::internal
