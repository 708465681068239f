// Keeps a capture from replacing another that it should not.
#pragma once

#include "../base/part_path.h"
#include "posix_run.h"

namespace {

struct CaptureClaim {
    const char *path; // null for a file that is no capture
    int32_t keeps;
    int older; // the file at the path, locked until it is replaced
    bool has_settled;

    bool may_replace(const char *name, const struct stat &info) const {
        return info.st_size == 0 || keeps == HLDUMP_KEEP_OPEN ||
               (keeps == HLDUMP_KEEP_THIS_RUN && !is_capture_of_this_run(name));
    }

    // Where nothing is at the path, this makes an empty file to hold the lock.
    int take(const Location &location, Found &found) {
        older = open_locked(location.directory, location.name, O_CREAT, found.info);
        found.exists = true;
        return older < 0 ? -older : may_replace(path, found.info) ? 0 : EEXIST;
    }

    void release_older() {
        if (older >= 0) {
            close(older);
        }
        older = -1;
    }

    // The new capture has reached the path. An older one's parts go with it.
    void settle(int descriptor) {
        if (path == nullptr || has_settled) {
            return;
        }
        has_settled = true;
        sign_capture(descriptor);
        for_each_part(path, [&](const char *part) {
            struct stat info;
            if (fstatat(AT_FDCWD, part, &info, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(info.st_mode)) {
                return false;
            }
            if (const int held = open_locked(AT_FDCWD, part, 0, info); held >= 0) {
                if (may_replace(part, info)) {
                    unlinkat(AT_FDCWD, part, 0);
                }
                close(held);
            }
            return true;
        });
    }

    void release(int descriptor) {
        if (has_settled) {
            sign_capture(descriptor);
        }
        release_older();
    }
};

} // namespace
