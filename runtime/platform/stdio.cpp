// The hooks in ISO C alone. That cannot tell a device from a file or follow a link, so files are
// written in place, by one thread at a time.

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../base/part_path.h"
#include "host.h"
#include "spin_lock.cpp"
#include "stdio_system.h"

namespace {

[[maybe_unused]] inline bool names_standard_output(const char *path) {
    return Text(path).is_one_of("/dev/stdout /dev/fd/1");
}

[[maybe_unused]] inline bool standard_error_joins_output() {
    return false;
}

[[maybe_unused]] inline bool is_capture_of_this_run(const char * /*path*/) {
    return false;
}

[[maybe_unused]] inline const void *this_thread() {
    return &errno;
}

[[maybe_unused]] inline void print_without_dying(HalidePrint print, void *user_context, const char *line) {
    print(user_context, line);
}

// ISO C does not promise that a failure sets errno.
int last_error() {
    return errno != 0 ? errno : EIO; // NOLINT(clang-analyzer-unix.Errno): callers clear it first
}

int64_t write_to_stream(void *stream, const void *data, size_t size) {
    errno = 0;
    const size_t written = fwrite(data, 1, size, static_cast<FILE *>(stream));
    return written > 0 ? int64_t(written) : -last_error();
}

struct __attribute__((may_alias)) StdioFile {
    FILE *stream;
    const char *unfinished; // the path, if it was made here and is not yet published
    uint32_t *turn;         // the lock that keeps other threads off the path until then

    static StdioFile &of(hldump_file *file) {
        return *reinterpret_cast<StdioFile *>(file->state);
    }

    int open(const char *path, int32_t keeps) {
        static uint32_t turns[61];
        turn = &turns[uint32_t(file_name_of(path).hash()) % 61];
        hldump_platform_lock(turn);
        stream = create_new_file(path);
        unfinished = stream != nullptr ? path : nullptr;
        if (stream == nullptr && keeps == HLDUMP_KEEP_ANY && errno == EEXIST && !(Text(path).first(5) == "/dev/")) {
            settle(false);
            return EEXIST;
        }
        errno = 0;
        stream = stream != nullptr ? stream : fopen(path, "wb");
        if (stream == nullptr) {
            const int error = last_error();
            settle(false);
            return error;
        }
        setvbuf(stream, nullptr, _IONBF, 0); // the runtime has its own buffer
        if (keeps != 0 && keeps != HLDUMP_KEEP_ANY) {
            for_each_part(path, [](const char *part) { return remove(part) == 0; });
        }
        return 0;
    }

    void settle(bool keep) {
        if (!keep && unfinished != nullptr) {
            remove(unfinished);
        }
        if (turn != nullptr) {
            hldump_platform_unlock(turn);
        }
        unfinished = nullptr;
        turn = nullptr;
    }

    int close(bool keep) {
        errno = 0;
        const int error = fclose(stream) == 0 ? 0 : last_error();
        settle(keep && error == 0);
        return error;
    }
};

} // namespace

HLDUMP_PUBLIC int hldump_platform_open(hldump_file *file, const char *path, uint64_t /*size*/) {
    const int error = StdioFile::of(file).open(path, file->keeps);
    file->sink = {StdioFile::of(file).stream, write_to_stream, nullptr, nullptr};
    return error;
}

HLDUMP_PUBLIC int hldump_platform_publish(hldump_file *file) {
    StdioFile::of(file).settle(true);
    return 0;
}

HLDUMP_PUBLIC int hldump_platform_close(hldump_file *file) {
    return StdioFile::of(file).close(true);
}

HLDUMP_PUBLIC void hldump_platform_discard(hldump_file *file) {
    StdioFile::of(file).close(false);
}

HLDUMP_PUBLIC const char *hldump_platform_getenv(const char *name) {
    return getenv(name);
}

HLDUMP_PUBLIC uint32_t hldump_platform_process_id() {
    return process_id();
}

HLDUMP_PUBLIC const char *hldump_platform_error_text(int error) {
    return strerror(error);
}

HLDUMP_PUBLIC void hldump_platform_log(const char *line) {
    fputs(line, stderr);
}
