// Gives a new file the access of the one that it replaces, or less where that cannot be done.
#pragma once

#ifdef __linux__
#include <sys/xattr.h>
#endif

#include "../io/lock.h"
#include "posix_path.h"

namespace {

enum class AclCopy { NoneToCopy, Same, Narrowed, Failed };

#ifdef __linux__

// As Linux has it in an extended attribute, which is at most 64 KiB.
struct Acl {
    enum Tag : uint16_t { owning_group = 0x04, others = 0x20 }; // named groups and the mask lie between

    uint32_t version;
    struct Entry {
        uint16_t tag, rights;
        uint32_t id;
    } entries[8191];

    // Users move between the owning group and the others when the file changes group.
    bool narrow_for_another_group(size_t count) {
        uint16_t shared = 7;
        for (size_t i = 0; i < count; i++) {
            shared &= entries[i].tag >= owning_group ? entries[i].rights : 7;
        }
        bool has_changed = false;
        for (size_t i = 0; i < count; i++) {
            if ((entries[i].tag == owning_group || entries[i].tag == others) && entries[i].rights != shared) {
                entries[i].rights = shared;
                has_changed = true;
            }
        }
        return has_changed;
    }
};

// Setting an ACL sets the mode too.
inline AclCopy copy_acl(const char *path, int descriptor, bool keeps_group) {
    const char *const name = "system.posix_acl_access";
    const auto is_absent = [](ssize_t result) { return result == -ENODATA || result == -EOPNOTSUPP; };
    if (is_absent(retrying([&] { return getxattr(path, name, nullptr, 0); }))) {
        // The new file may have inherited its folder's default.
        const int result = retrying([&] { return fremovexattr(descriptor, name); });
        return result == 0 || is_absent(result) ? AclCopy::NoneToCopy : AclCopy::Failed;
    }
    static Acl acl; // too large for the stack
    static ForkSafeLock lock;
    AclCopy copy = AclCopy::Failed;
    with_lock(lock.word(), [&] {
        const ssize_t size = retrying([&] { return getxattr(path, name, &acl, sizeof acl); });
        if (size <= 0) {
            return;
        }
        const bool is_narrowed = !keeps_group && acl.narrow_for_another_group(size_t(size) / sizeof(Acl::Entry));
        if (retrying([&] { return fsetxattr(descriptor, name, &acl, size_t(size), 0); }) == 0) {
            copy = is_narrowed ? AclCopy::Narrowed : AclCopy::Same;
        }
    });
    return copy;
}

#else

inline AclCopy copy_acl(const char * /*path*/, int /*descriptor*/, bool /*keeps_group*/) {
    return AclCopy::NoneToCopy;
}

#endif

// Returns a warning, or null. The mode comes last, since it would bring an inherited ACL into force.
HLDUMP_NOINLINE const char *copy_access(const char *path, const struct stat &old, int descriptor) {
    const char *const warning = "its group or ACL could not be kept, so fewer users have access to it now";
    struct stat now = {};
    const bool is_known = fstat(descriptor, &now) == 0;
    bool keeps_group = is_known && now.st_gid == old.st_gid;
    // Only root may give a file away, but anyone may keep a group that they are in.
    if (!keeps_group || now.st_uid != old.st_uid) {
        keeps_group = fchown(descriptor, old.st_uid, old.st_gid) == 0 || keeps_group ||
                      fchown(descriptor, uid_t(-1), old.st_gid) == 0;
    }
    const AclCopy acl = copy_acl(path, descriptor, keeps_group);
    if (acl == AclCopy::Same || acl == AclCopy::Narrowed) {
        return acl == AclCopy::Same ? nullptr : warning;
    }
    const mode_t old_mode = old.st_mode & 0777, shared = old_mode & old_mode >> 3 & 7;
    const mode_t mode = acl == AclCopy::Failed ? old_mode & 0700
                        : keeps_group          ? old_mode
                                               : (old_mode & 0700) | shared << 3 | shared;
    if (!is_known || (now.st_mode & 0777) != mode) {
        fchmod(descriptor, mode);
    }
    return mode == old_mode ? nullptr : warning;
}

} // namespace
