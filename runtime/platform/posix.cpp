// The hooks for Linux, Android, macOS and the BSDs.

#include <stdlib.h>
#include <string.h>
#include <time.h>
#ifdef __linux__
#include <sys/syscall.h>
#endif

#include "posix_file.h"

namespace {

inline bool names_standard_output(const char *path) {
    struct stat named;
    return fstatat(AT_FDCWD, path, &named, 0) == 0 && is_standard_output(named);
}

inline bool standard_error_joins_output() {
    struct stat error;
    return fstat(STDERR_FILENO, &error) == 0 && is_standard_output(error);
}

inline const void *this_thread() {
    return &errno;
}

inline void print_without_dying(HalidePrint print, void *user_context, const char *line) {
    without_fatal_signals({STDOUT_FILENO, 2}, [&] { return print(user_context, line), 0; });
}

} // namespace

HLDUMP_PUBLIC int hldump_platform_open(hldump_file *file, const char *path, uint64_t size) {
    const int error = PosixFile::of(file).open(*file, path, size);
    if (error != 0) {
        PosixFile::of(file).release();
    } else if (file->keeps != 0) {
        PosixFile::of(file).note_identities();
    }
    return error;
}

HLDUMP_PUBLIC int hldump_platform_publish(hldump_file *file) {
    return PosixFile::of(file).publish(*file);
}

HLDUMP_PUBLIC int hldump_platform_close(hldump_file *file) {
    const int publish_error = PosixFile::of(file).publish(*file);
    const int close_error = PosixFile::of(file).release();
    return publish_error != 0 ? publish_error : close_error;
}

HLDUMP_PUBLIC void hldump_platform_discard(hldump_file *file) {
    PosixFile::of(file).release();
}

HLDUMP_PUBLIC const char *hldump_platform_getenv(const char *name) {
    return getenv(name);
}

HLDUMP_PUBLIC uint32_t hldump_platform_process_id() {
    return uint32_t(getpid());
}

HLDUMP_PUBLIC const char *hldump_platform_error_text(int error) {
#if defined(__GLIBC__) && __GLIBC__ * 100 + __GLIBC_MINOR__ >= 232
    return strerrordesc_np(error); // strerror may allocate, to translate
#else
    return strerror(error);
#endif
}

HLDUMP_PUBLIC void hldump_platform_log(const char *line) {
    without_fatal_signals({STDERR_FILENO},
                          [&] { return retrying([&] { return write(STDERR_FILENO, line, length_of(line)); }); });
}

// The word is 0 when free, 1 when held, and 2 when another thread may be asleep on it.
HLDUMP_PUBLIC void hldump_platform_lock(uint32_t *word) {
    uint32_t expected = 0;
    if (__atomic_compare_exchange_n(word, &expected, 1, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED)) {
        return;
    }
    while (__atomic_exchange_n(word, 2, __ATOMIC_ACQUIRE) != 0) {
#ifdef SYS_futex
        syscall(SYS_futex, word, 128 /* private wait */, 2, nullptr);
#else
        const timespec pause = {0, 20000};
        nanosleep(&pause, nullptr);
#endif
    }
}

HLDUMP_PUBLIC void hldump_platform_unlock(uint32_t *word) {
    if (__atomic_exchange_n(word, 0, __ATOMIC_RELEASE) == 2) {
#ifdef SYS_futex
        syscall(SYS_futex, word, 129 /* private wake */, 1);
#endif
    }
}
