// What the stdio platform does differently with Windows' C library.
#pragma once

#include <errno.h>
#include <stdio.h>
#ifdef _WIN32
#include <direct.h>
#include <io.h>
#include <process.h>
#endif

#include "../base/text.h"

namespace {

#ifdef _WIN32

inline uint32_t process_id() {
    return uint32_t(_getpid());
}

HLDUMP_NOINLINE void make_parent_directories(Text path) {
    char parent[max_path_bytes];
    for (size_t i = 0; i < smaller(path.size, sizeof parent); i++) {
        if (i > 0 && (path.data[i] == '/' || path.data[i] == '\\')) {
            parent[i] = 0;
            _mkdir(parent);
        }
        parent[i] = path.data[i];
    }
}

// Null if something is there already. The older library has no "x" mode.
inline FILE *create_new_file(const char *path) {
    if (_access(path, 0) == 0) {
        errno = EEXIST;
        return nullptr;
    }
    make_parent_directories(path);
    return fopen(path, "wb");
}

#else

inline uint32_t process_id() {
    return 0;
}

// Null if something is there already.
inline FILE *create_new_file(const char *path) {
    return fopen(path, "wbx");
}

#endif

} // namespace
