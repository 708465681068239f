// A file that replaces another atomically: written under no name (or, failing that, a temporary
// one) in the same directory, then linked or renamed into place.
#pragma once

#include <poll.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/uio.h>

#include "../base/byte_writer.h"
#include "../include/hldump.h"
#include "host.h"
#include "posix_access.h"
#include "posix_capture.h"
#include "posix_path.h"
#include "posix_signals.h"

namespace {

static_assert(sizeof(off_t) == 8, "compile with _FILE_OFFSET_BITS=64");
static_assert(sizeof(iovec) == sizeof(hldump_span) && offsetof(iovec, iov_len) == offsetof(hldump_span, size));

constexpr uint64_t worth_reserving = 256 << 10;

struct __attribute__((may_alias)) PosixFile {
    enum class State : uint8_t { Unnamed, Temporary, AtPath };

    int descriptor;
    State state;
    bool may_signal;
    bool reserves_as_it_grows;
    uint64_t appended, reserved;
    CaptureClaim claim;
    Location location;
    char temporary[32];
    // A capture stays open between calls, while the program may close every descriptor and open files of its own.
    // These are what `descriptor`, the location's directory and the claim's older file were, or 0 for a dump.
    uint64_t identities[3];

    static PosixFile &of(hldump_file *file) {
        return *reinterpret_cast<PosixFile *>(file->state);
    }

    // A deleted file's number is soon another's, so on Linux the open file also bears a mark that has no effect.
    static uint64_t identity_of(int number) {
        struct stat info;
        if (number < 0 || fstat(number, &info) != 0) {
            return 0;
        }
        uint64_t identity = uint64_t(info.st_dev) << 40 ^ uint64_t(info.st_ino);
#ifdef F_GETSIG
        identity ^= uint64_t(fcntl(number, F_GETSIG)) << 56;
#endif
        return identity * 2 + 1;
    }

    void mark_as_own([[maybe_unused]] int number) const {
#ifdef F_SETSIG
        if (number >= 0 && claim.path != nullptr) {
            fcntl(number, F_SETSIG, SIGIO);
        }
#endif
    }

    void note_identities() {
        mark_as_own(descriptor);
        identities[0] = identity_of(descriptor);
        identities[1] = identity_of(location.directory);
        identities[2] = identity_of(claim.older);
    }

    // Lets go of what is no longer ours, and opens the file again if it is still at its path.
    void reclaim() {
        if (identities[0] == 0 ||
            (identities[1] == 0 && identities[2] == 0 && identity_of(descriptor) == identities[0])) {
            return;
        }
        location.directory = identity_of(location.directory) == identities[1] ? location.directory : -1;
        claim.older = identity_of(claim.older) == identities[2] ? claim.older : -1;
        if (identity_of(descriptor) == identities[0]) {
            return;
        }
        const int again = state == State::AtPath && claim.path != nullptr
                              ? open_at(AT_FDCWD, claim.path, O_WRONLY | O_APPEND | O_NONBLOCK)
                              : -1;
        mark_as_own(again);
        descriptor = identity_of(again) == identities[0] ? again : -1;
        if (descriptor >= 0) {
            lock_file(descriptor);
        } else if (again >= 0) {
            close(again);
        }
    }

    template<typename Write>
    int64_t transfer(Write write) const {
        const auto patiently = [&]() -> int64_t {
            ssize_t result = retrying(write);
            for (pollfd room = {descriptor, POLLOUT, 0}; result == -EAGAIN; result = retrying(write)) {
                poll(&room, 1, -1);
            }
            return result;
        };
        return may_signal ? without_fatal_signals({descriptor}, patiently) : patiently();
    }

    // For a file of unknown size. Only what is about to be written is reserved, so a kill wastes nothing.
    void grow([[maybe_unused]] uint64_t offset, [[maybe_unused]] uint64_t size) {
#ifdef __linux__
        if (reserves_as_it_grows && size >= worth_reserving && offset + size > reserved) {
            const auto start = off_t(reserved), length = off_t(offset + size - reserved);
            transfer([&] { return ssize_t(fallocate(descriptor, FALLOC_FL_KEEP_SIZE, start, length)); });
            reserved = offset + size;
        }
#endif
    }

    template<typename Write>
    int64_t append(uint64_t size, Write write) {
        reclaim();
        grow(appended, size);
        const int64_t result = transfer(write);
        appended += larger<int64_t>(result, 0);
        return result;
    }

    hldump_sink sink(bool can_seek) {
        const auto append = [](void *context, const void *data, size_t size) {
            auto &self = *static_cast<PosixFile *>(context);
            return self.append(size, [&] { return write(self.descriptor, data, size); });
        };
        const auto write_at = [](void *context, const void *data, size_t size, uint64_t offset) {
            auto &self = *static_cast<PosixFile *>(context);
            self.reclaim();
            self.grow(offset, size);
            return self.transfer([&] { return pwrite(self.descriptor, data, size, off_t(offset)); });
        };
        const auto append_spans = [](void *context, const hldump_span *spans, size_t count) {
            auto &self = *static_cast<PosixFile *>(context);
            const auto *vectors = reinterpret_cast<const iovec *>(spans);
            uint64_t size = 0;
            for (size_t i = 0; i < count; i++) {
                size += spans[i].size;
            }
            return self.append(size, [&] { return writev(self.descriptor, vectors, int(count)); });
        };
        return {this, append, can_seek ? +write_at : nullptr, append_spans};
    }

    // Sharing an open descriptor keeps its offset, so `prog >> log` loses nothing.
    int open_stream(const Found &found) {
        state = State::AtPath;
        may_signal = true;
        int number = 0;
        for (const char c : Text(location.name).first(9)) {
            number = is_digit(c) ? number * 10 + (c - '0') : number;
        }
        struct stat own;
        const bool is_own = found.is_descriptor && fstat(number, &own) == 0 && is_same_file(own, found.info);
        if (is_standard_output(found.info)) {
            __atomic_store_n(&standard_output_is_taken, 1, __ATOMIC_RELAXED);
        }
        descriptor = is_own
                         ? duplicate(number)
                         : open_at(location.directory, location.name, O_WRONLY | (found.is_descriptor ? O_APPEND : 0));
        return descriptor < 0 ? -descriptor : 0;
    }

    int open_in_place() const {
        return open_at(location.directory, location.name, O_WRONLY | O_TRUNC);
    }

    // Returns what create() does, once it finds the name free.
    template<typename Create>
    int with_temporary_name(Create create) {
        static uint32_t serial;
        int result = -EEXIST;
        for (int attempt = 0; attempt < 1000 && result == -EEXIST; attempt++) {
            ByteWriter name(temporary, sizeof temporary);
            name.text(".hldump-");
            name.decimal(getpid());
            name.u8('-');
            name.decimal(__atomic_fetch_add(&serial, 1, __ATOMIC_RELAXED));
            name.terminated();
            result = create();
        }
        state = result >= 0 ? State::Temporary : state;
        return result;
    }

    // A named file that will get another's owner is private until then.
    int open_hidden(mode_t mode, bool replaces) {
        state = State::Unnamed;
#ifdef O_TMPFILE
        // Giving such a file a name needs /proc, and Android forbids it to apps.
#ifndef __ANDROID__
        static uint32_t has_proc;
        if (__atomic_load_n(&has_proc, __ATOMIC_RELAXED) != 0 || faccessat(AT_FDCWD, "/proc/self/fd", X_OK, 0) == 0) {
            __atomic_store_n(&has_proc, 1, __ATOMIC_RELAXED);
            if (const int unnamed = open_at(location.directory, ".", O_TMPFILE | O_RDWR, mode); unnamed >= 0) {
                return unnamed;
            }
        }
#endif
#endif
        return with_temporary_name(
            [&] { return open_at(location.directory, temporary, O_RDWR | O_CREAT | O_EXCL, replaces ? 0600 : mode); });
    }

    // ext4 writes faster into reserved blocks, and without them it flushes a file that replaces
    // another. On tmpfs, reserving only costs time.
    int reserve([[maybe_unused]] uint64_t size, [[maybe_unused]] bool replaces) {
#ifdef __linux__
        reserves_as_it_grows = size == HLDUMP_SIZE_UNKNOWN && file_system_of(descriptor) == FileSystem::Ext4;
        const bool pays = size != HLDUMP_SIZE_UNKNOWN && size >= (replaces ? 1 : worth_reserving);
        if (pays && file_system_of(descriptor) != FileSystem::Memory) {
            const int64_t result = transfer([&] { return ssize_t(fallocate(descriptor, 0, 0, off_t(size))); });
            return result == -ENOSPC || result == -EDQUOT || result == -EFBIG ? int(-result) : 0;
        }
#endif
        return 0;
    }

    int open(hldump_file &file, const char *path, uint64_t size) {
        descriptor = -1;
        state = State::AtPath;
        reserves_as_it_grows = false;
        appended = reserved = identities[0] = 0;
        claim = {nullptr, file.keeps, -1, false};
        Found found = {};
        if (const int error = locate(path, location, found)) {
            return error;
        }
        if (found.exists && (found.is_descriptor || !S_ISREG(found.info.st_mode))) {
            file.sink = sink(false);
            return open_stream(found);
        }
        // A rename would succeed where a write would not. Root is held to the mode bits too.
        if (found.exists && (found.info.st_mode & 0222) == 0) {
            return EACCES;
        }
        if (found.exists && faccessat(location.directory, location.name, W_OK, 0) != 0 && errno != ENOENT) {
            return errno;
        }

        rlimit limit;
        may_signal = getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY;
        file.sink = sink(true);
        if (file.keeps != 0) {
            claim.path = path;
            if (const int error = claim.take(location, found)) {
                return error;
            }
            if (found.info.st_size == 0) {
                descriptor = claim.older;
                claim.older = -1;
                return reserve(size, false);
            }
        }
        file.replaces = found.exists;
        descriptor = open_hidden(found.exists ? found.info.st_mode & 0777 : 0666, found.exists);
        if (found.exists && (descriptor == -EACCES || descriptor == -EPERM || descriptor == -EROFS)) {
            state = State::AtPath;
            file.warning = in_place_warning;
            descriptor = open_in_place();
        }
        if (descriptor < 0) {
            return -descriptor;
        }
        if (state == State::AtPath) {
            return 0;
        }
        if (file.keeps != 0) {
            lock_file(descriptor);
        }
        if (found.exists) {
            file.warning = copy_access(path, found.info, descriptor);
        }
        return reserve(size, found.exists);
    }

    int link_as(const char *name) const {
#ifdef AT_EMPTY_PATH
        // Quicker than /proc, but before Linux 6.10 only for root.
        const int result = retrying([&] { return linkat(descriptor, "", location.directory, name, AT_EMPTY_PATH); });
        if (result != -ENOENT) {
            return result;
        }
#endif
        char link[32];
        ByteWriter text(link, sizeof link);
        text.text("/proc/self/fd/");
        text.decimal(descriptor);
        text.terminated();
        return retrying([&] { return linkat(AT_FDCWD, link, location.directory, name, AT_SYMLINK_FOLLOW); });
    }

    // For a file that may be written but not renamed over: a mount point, or another user's in /tmp.
    HLDUMP_NOINLINE int copy_in_place() {
        const int hidden = descriptor;
        const int target = open_in_place();
        if (target < 0) {
            return -target;
        }
        remove_temporary();
        descriptor = target;
        char block[stack_scratch_bytes];
        int64_t result = 1;
        for (off_t offset = 0; result > 0; offset += result) {
            result = retrying([&] { return pread(hidden, block, sizeof block, offset); });
            result = result > 0 ? transfer([&] { return write(target, block, size_t(result)); }) : result;
        }
        close(hidden);
        return int(-result);
    }

    int publish(hldump_file &file) {
        reclaim();
        const int error = move_to_path(file);
        if (error == 0) {
            claim.settle(descriptor);
            close_directory();
        }
        if (error == 0 && identities[0] != 0) {
            note_identities();
        }
        return error;
    }

    int move_to_path(hldump_file &file) {
        if (state == State::AtPath) {
            return 0;
        }
        // Some file systems report a failed write only at a close, which must not come too late.
        if (const int copy = duplicate(descriptor); copy >= 0 && close(copy) != 0 && errno != EINTR) {
            return errno;
        }
        if (state == State::Unnamed) {
            int result = file.replaces != 0 ? -EEXIST : link_as(location.name);
            if (result == 0) {
                state = State::AtPath;
                return 0;
            }
            result = result == -EEXIST ? with_temporary_name([&] { return link_as(temporary); }) : result;
            if (result < 0) {
                return -result;
            }
        }
        const int directory = location.directory;
        const int result = retrying([&] { return renameat(directory, temporary, directory, location.name); });
        if (result == -EPERM || result == -EBUSY) {
            file.warning = in_place_warning;
            return copy_in_place();
        }
        if (result == 0) {
            state = State::AtPath;
            claim.release_older();
        }
        return -result;
    }

    void remove_temporary() {
        if (state == State::Temporary) {
            unlinkat(location.directory, temporary, 0);
        }
        state = State::AtPath;
    }

    void close_directory() {
        if (location.directory >= 0) {
            close(location.directory);
        }
        location.directory = -1;
    }

    int release() {
        reclaim();
        claim.release(descriptor);
        remove_temporary();
        // After EINTR the descriptor is closed all the same.
        const int error = descriptor >= 0 && close(descriptor) != 0 && errno != EINTR ? errno : 0;
        close_directory();
        return error;
    }
};

static_assert(sizeof(PosixFile) <= sizeof hldump_file::state);

} // namespace
