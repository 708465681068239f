// Tells a capture of this run from an older one. A run is a program with its forks, the programs that
// it starts or becomes, and any that are alive at the same time. A capture is locked while it is open,
// and on Linux an extended attribute says who wrote it, so that equal runs still give equal bytes.
#pragma once

#ifdef __linux__
#include <sys/xattr.h>
#endif

#include "../base/byte_writer.h"
#include "../settings/values.h"
#include "posix_path.h"

namespace {

// False if another open file has the lock. A file system without locks grants it.
inline bool lock_file(int descriptor) {
    struct flock whole = {};
    whole.l_type = F_WRLCK;
#ifdef F_OFD_SETLK
    const int result = retrying([&] { return fcntl(descriptor, F_OFD_SETLK, &whole); });
#else
    const int result = retrying([&] { return fcntl(descriptor, F_SETLK, &whole); });
#endif
    return result != -EAGAIN && result != -EACCES;
}

// Opens and locks what is at `name`. -EEXIST if another has it, or has just replaced it.
inline int open_locked(int directory, const char *name, int flags, struct stat &info) {
    const int descriptor = open_at(directory, name, O_WRONLY | flags, 0666);
    struct stat named;
    if (descriptor < 0 || (lock_file(descriptor) && fstat(descriptor, &info) == 0 &&
                           fstatat(directory, name, &named, 0) == 0 && is_same_file(info, named))) {
        return descriptor;
    }
    close(descriptor);
    return -EEXIST;
}

#ifdef __linux__

template<size_t Size>
Text read_start_of(const char *path, char (&text)[Size]) {
    const int descriptor = open_at(AT_FDCWD, path, O_RDONLY);
    if (descriptor < 0) {
        return {};
    }
    const ssize_t size = retrying([&] { return pread(descriptor, text, Size, 0); });
    close(descriptor);
    return {text, size_t(larger<ssize_t>(size, 0))};
}

// Times are in hundredths of a second since the machine started.
inline uint64_t uptime() {
    char text[32];
    Text rest = read_start_of("/proc/uptime", text);
    uint64_t seconds = 0, hundredths = 0;
    take_number(rest, seconds);
    rest = rest.from(1);
    take_number(rest, hundredths);
    return 100 * seconds + hundredths;
}

// All 0 if there is no such process, or it has ended.
struct Process {
    uint64_t id, parent, start;
    uint64_t image; // from its addresses, which a fork keeps and an exec changes
    bool is_fork;

    HLDUMP_NOINLINE static Process with_id(uint64_t id) {
        char path[40], text[640];
        ByteWriter name(path, sizeof path);
        name.text("/proc/");
        name.decimal(int64_t(id));
        name.text("/stat");
        const Text line = read_start_of(name.terminated(), text);
        Text rest = line.from(line.find_last(')') + 2);
        if (rest.size == 0 || rest.data[0] == 'Z') {
            return {};
        }
        uint64_t field[29] = {}; // numbered as in proc(5)
        for (size_t index = 3; index < 29; index++) {
            Text word = rest.take_until(' ');
            take_number(word, field[index]);
        }
        const uint64_t forked_without_exec = 0x40;
        return {id, field[4], field[22], field[26] * 31 + field[28], (field[9] & forked_without_exec) != 0};
    }

    // This process, or the one that it is a fork of.
    static Process original() {
        Process process = with_id(uint64_t(getpid()));
        while (process.is_fork) {
            const Process parent = with_id(process.parent);
            if (parent.image != process.image) {
                break;
            }
            process = parent;
        }
        return process;
    }
};

struct Signature {
    static constexpr const char *attribute = "user.hldump.writer";

    uint64_t boot, id, start, last_seen;
    struct {
        uint64_t id, image;
    } ancestors[4];

    static uint64_t this_boot() {
        char text[40];
        return read_start_of("/proc/sys/kernel/random/boot_id", text).hash();
    }
};

HLDUMP_NOINLINE void sign_capture(int descriptor) {
    Process process = Process::original();
    Signature signature = {Signature::this_boot(), process.id, process.start, uptime(), {}};
    for (auto &ancestor : signature.ancestors) {
        process = Process::with_id(process.parent);
        ancestor = {process.id, process.image};
    }
    fsetxattr(descriptor, Signature::attribute, &signature, sizeof signature, 0);
}

HLDUMP_NOINLINE bool is_capture_of_this_run(const char *path) {
    Signature writer;
    if (getxattr(path, Signature::attribute, &writer, sizeof writer) != sizeof writer || writer.id == 0 ||
        writer.boot != Signature::this_boot()) {
        return false;
    }
    const Process self = Process::original();
    // A shell execs its last command, which then seems to have started before the others.
    for (const auto &ancestor : writer.ancestors) {
        if (ancestor.id == self.id && ancestor.image != self.image) {
            return false;
        }
    }
    const Process living = Process::with_id(writer.id);
    const bool started_later = writer.start > self.start || (writer.start == self.start && writer.id >= self.id);
    return started_later || writer.last_seen > self.start || (living.id != 0 && living.start == writer.start);
}

#else

inline void sign_capture(int /*descriptor*/) {
}

inline bool is_capture_of_this_run(const char * /*path*/) {
    return false;
}

#endif

} // namespace
