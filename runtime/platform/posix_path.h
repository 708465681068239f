// Finds the directory and name that a path leads to, through symbolic links, making the directories
// that are missing. Working from the directory's descriptor keeps long paths usable.
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/vfs.h>
#endif

#include "../base/text.h"

namespace {

// Returns what the call does, or a negated errno.
template<typename Call>
auto retrying(Call call) {
    auto result = call();
    while (result < 0 && errno == EINTR) {
        result = call();
    }
    return result < 0 ? -errno : result;
}

// Whatever the host logs would land in a file that took the place of a closed standard stream.
constexpr int lowest_own_descriptor = 3;

inline int duplicate(int descriptor) {
    return retrying([&] { return fcntl(descriptor, F_DUPFD_CLOEXEC, lowest_own_descriptor); });
}

inline int open_at(int directory, const char *name, int flags, mode_t mode = 0) {
    // Moving the file afterwards is too late if another thread is logging, so such places are filled first.
    pollfd standard[lowest_own_descriptor] = {{0, 0, 0}, {1, 0, 0}, {2, 0, 0}};
    if ((flags & (O_WRONLY | O_RDWR)) != 0) {
        poll(standard, lowest_own_descriptor, 0);
    }
    for (pollfd &place : standard) {
        place.fd = (place.revents & POLLNVAL) != 0 ? openat(AT_FDCWD, "/dev/null", O_RDONLY | O_CLOEXEC) : -1;
    }
    const int opened = retrying([&] { return openat(directory, name, flags | O_CLOEXEC | O_NOCTTY, mode); });
    const int moved = opened >= 0 && opened < lowest_own_descriptor ? duplicate(opened) : opened;
    if (moved != opened) {
        close(opened);
    }
    for (const pollfd &place : standard) {
        if (place.fd >= 0) {
            close(place.fd);
        }
    }
    return moved;
}

inline bool is_same_file(const struct stat &a, const struct stat &b) {
    return a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

// A terminal or /dev/null does not count, since nothing is read back from it.
inline bool is_standard_output(const struct stat &file) {
    struct stat output;
    return !S_ISCHR(file.st_mode) && fstat(STDOUT_FILENO, &output) == 0 && is_same_file(file, output);
}

enum class FileSystem { Other, Proc, Memory, Ext4 };

inline FileSystem file_system_of([[maybe_unused]] int descriptor) {
#ifdef __linux__
    struct statfs info;
    if (fstatfs(descriptor, &info) == 0) {
        return info.f_type == 0x9fa0       ? FileSystem::Proc
               : info.f_type == 0x01021994 ? FileSystem::Memory
               : info.f_type == 0xef53     ? FileSystem::Ext4
                                           : FileSystem::Other;
    }
#endif
    return FileSystem::Other;
}

// Outside Linux, /dev/fd holds no links but seems to hold the open files themselves.
inline bool holds_descriptors([[maybe_unused]] int directory) {
#ifdef __linux__
    return false;
#else
    struct stat own, known;
    return fstat(directory, &own) == 0 && fstatat(AT_FDCWD, "/dev/fd", &known, 0) == 0 && is_same_file(own, known);
#endif
}

// `path` is changed and put back.
inline int open_directory(int parent, char *path) {
#ifdef O_PATH
    const int flags = O_PATH | O_DIRECTORY; // needs no read permission
#else
    const int flags = O_RDONLY | O_DIRECTORY;
#endif
    const int directory = open_at(parent, path[0] == 0 ? "." : path, flags);
    if (directory != -ENOENT) {
        return directory;
    }
    int error = 0;
    for (char *end = path; *end != 0; end++) {
        if (*end == '/' && end != path) {
            *end = 0;
            const int result = retrying([&] { return mkdirat(parent, path, 0777); });
            error = result == -EEXIST || error != 0 ? error : result;
            *end = '/';
        }
    }
    const int made = open_at(parent, path, flags);
    return made < 0 && error != 0 ? error : made;
}

struct Location {
    int directory;
    char name[256];
};

struct Found {
    bool exists;
    bool is_descriptor; // /dev/stdout and the like, which name an open file and not a place
    struct stat info;
};

// The caller closes location.directory if it is not negative, even on failure.
HLDUMP_NOINLINE int locate(Text path, Location &location, Found &found) {
    char text[max_path_bytes];
    location.directory = AT_FDCWD;
    if (path.size >= sizeof text) {
        return ENAMETOOLONG;
    }
    __builtin_memcpy(text, path.data, path.size);
    size_t size = path.size;

    for (int links = 0; links < 40; links++) {
        const Text name = file_name_of({text, size});
        if (name.size == 0 || name.size >= sizeof location.name) {
            return name.size == 0 ? EISDIR : ENAMETOOLONG;
        }
        __builtin_memcpy(location.name, name.data, name.size);
        location.name[name.size] = 0;
        text[size - name.size] = 0;

        const int parent = location.directory;
        const int directory = location.directory = open_directory(parent, text);
        if (parent >= 0) {
            close(parent);
        }
        if (directory < 0) {
            return -directory;
        }
        const auto look = [&](int flags) {
            const int result = retrying([&] { return fstatat(directory, location.name, &found.info, flags); });
            found.exists = result == 0;
            return result == -ENOENT ? 0 : -result;
        };
        if (const int error = look(AT_SYMLINK_NOFOLLOW); !found.exists || !S_ISLNK(found.info.st_mode)) {
            found.is_descriptor = found.exists && holds_descriptors(directory);
            return error;
        }
        // The system gets to refuse the link first, as it does a stranger's in /tmp.
        if (const int error = look(0)) {
            return error;
        }
        if (file_system_of(directory) == FileSystem::Proc) {
            found.is_descriptor = true;
            return 0;
        }
        const ssize_t length = retrying([&] { return readlinkat(directory, location.name, text, sizeof text - 1); });
        if (length < 0) {
            return int(-length);
        }
        size = size_t(length);
    }
    return ELOOP;
}

} // namespace
