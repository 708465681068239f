// The hooks in ISO C alone. That cannot tell a device from a file or follow a link, so files are
// written in place, by one thread at a time. On Windows they are written beside the path, and then moved.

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

struct __attribute__((may_alias)) StdioFile {
    FILE *stream;
    const char *path;
    uint32_t draft; // the number in the name that it has until it is published, or 0 if it is at the path
    bool is_new;    // it was made here, and is not yet published
    uint32_t *turn; // the lock that keeps other threads off the path until then

    static StdioFile &of(hldump_file *file) {
        return *reinterpret_cast<StdioFile *>(file->state);
    }

    static int64_t write(void *context, const void *data, size_t size) {
        errno = 0;
        const size_t written = fwrite(data, 1, size, static_cast<StdioFile *>(context)->stream);
        return written > 0 ? int64_t(written) : -last_error();
    }

    template<typename Use>
    HLDUMP_NOINLINE auto with_draft_path(Use use) const {
        char name[max_path_bytes + 32];
        ByteWriter out(name, sizeof name);
        out.text(path);
        out.text(".hldump-");
        out.decimal(process_id());
        out.u8('-');
        out.decimal(draft);
        return use(out.terminated());
    }

    int open(const char *given, int32_t keeps) {
        static uint32_t turns[61], drafts;
        path = given;
        turn = &turns[uint32_t(file_name_of(path).hash()) % 61];
        hldump_platform_lock(turn);
        // A capture that must replace nothing has nothing to lose.
        if (keeps != HLDUMP_KEEP_ANY && can_replace(path)) {
            draft = __atomic_add_fetch(&drafts, 1, __ATOMIC_RELAXED);
            stream = with_draft_path(create_new_file);
            draft = stream != nullptr ? draft : 0;
        }
        stream = stream != nullptr ? stream : create_new_file(path);
        is_new = stream != nullptr;
        if (stream == nullptr && keeps == HLDUMP_KEEP_ANY && errno == EEXIST && !(Text(path).first(5) == "/dev/")) {
            settle(false);
            return EEXIST;
        }
        if (const int error = stream != nullptr ? 0 : open_at_path("wb")) {
            settle(false);
            return error;
        }
        setvbuf(stream, nullptr, _IONBF, 0); // the runtime has its own buffer
        if (keeps != 0 && keeps != HLDUMP_KEEP_ANY) {
            for_each_part(path, [](const char *part) { return remove(part) == 0; });
        }
        return 0;
    }

    int open_at_path(const char *mode) {
        errno = 0;
        stream = fopen(path, mode);
        return stream != nullptr ? 0 : last_error();
    }

    void settle(bool keep) {
        if (draft != 0) {
            with_draft_path(remove);
        } else if (!keep && is_new) {
            remove(path);
        }
        if (turn != nullptr) {
            hldump_platform_unlock(turn);
        }
        draft = 0;
        is_new = false;
        turn = nullptr;
    }

    // Windows moves no file that is open.
    int publish(hldump_file &file) {
        if (draft == 0) {
            settle(true);
            return 0;
        }
        int error = close(file, true);
        error = error != 0 ? error : open_at_path("ab");
        if (error == 0) {
            setvbuf(stream, nullptr, _IONBF, 0);
        }
        return error;
    }

    int close(hldump_file &file, bool keep) {
        errno = 0;
        int error = stream == nullptr || fclose(stream) == 0 ? 0 : last_error();
        stream = nullptr;
        if (keep && error == 0 && draft != 0 &&
            !with_draft_path([&](const char *from) { return move_over(from, path); })) {
            // A program that has the older file open keeps it from being replaced.
            file.warning = in_place_warning;
            error = with_draft_path([&](const char *from) { return copy_over(from, path); }) ? 0 : EACCES;
        }
        settle(keep && error == 0);
        return error;
    }
};

} // namespace

HLDUMP_PUBLIC int hldump_platform_open(hldump_file *file, const char *path, uint64_t /*size*/) {
    const int error = StdioFile::of(file).open(path, file->keeps);
    file->sink = {&StdioFile::of(file), StdioFile::write, nullptr, nullptr};
    return error;
}

HLDUMP_PUBLIC int hldump_platform_publish(hldump_file *file) {
    return StdioFile::of(file).publish(*file);
}

HLDUMP_PUBLIC int hldump_platform_close(hldump_file *file) {
    return StdioFile::of(file).close(*file, true);
}

HLDUMP_PUBLIC void hldump_platform_discard(hldump_file *file) {
    StdioFile::of(file).close(*file, false);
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
