// What the stdio platform does differently with Windows' C library.
#pragma once

#include <errno.h>
#include <stdio.h>
#ifdef _WIN32
#include <direct.h>
#include <io.h>
#include <process.h>
#include <sys/stat.h>

// <windows.h> would bring its macros.
extern "C" __declspec(dllimport) int __stdcall MoveFileExA(const char *from, const char *to, unsigned long flags);
extern "C" __declspec(dllimport) int __stdcall CopyFileA(const char *from, const char *to, int fails_if_there);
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

// Not a device or a pipe, which merely looking at could disturb.
inline bool can_replace(const char *path) {
    struct _stat64 info;
    return !(Text(path).first(4) == R"(\\.\)") && !stem_of(path).is_one_of("nul NUL con CON") &&
           (_stat64(path, &info) != 0 || (info.st_mode & _S_IFMT) == _S_IFREG);
}

inline bool move_over(const char *from, const char *to) {
    constexpr unsigned long replace_existing = 1;
    return MoveFileExA(from, to, replace_existing) != 0;
}

inline bool copy_over(const char *from, const char *to) {
    return CopyFileA(from, to, 0) != 0;
}

#else

inline uint32_t process_id() {
    return 0;
}

// Null if something is there already.
inline FILE *create_new_file(const char *path) {
    return fopen(path, "wbx");
}

inline bool can_replace(const char * /*path*/) {
    return false;
}

inline bool move_over(const char * /*from*/, const char * /*to*/) {
    return false;
}

inline bool copy_over(const char * /*from*/, const char * /*to*/) {
    return false;
}

#endif

} // namespace
