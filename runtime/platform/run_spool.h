// The memory that outlives a process under `hldump run`; see run_protocol.h.
#pragma once

#include "../base/byte_writer.h"
#include "../include/hldump.h"
#include "run_ledger.h"

#if defined(HLDUMP_HAS_RUN_LEDGER) && HLDUMP_POOL_SLOTS > 0
#include <sys/mman.h>

#include "posix_path.h"
#include "posix_signals.h"
#endif

namespace {

using hldump::run::Note;
using hldump::run::Spool;

inline bool is_under_run() {
    return hldump_platform_getenv(hldump::run::variable) != nullptr;
}

inline bool is_in_run_folder(Text path) {
    const char *setting = hldump_platform_getenv(hldump::run::variable);
    if (setting == nullptr) {
        return false;
    }
    const Text folder = Text(setting).from(Text(setting).find(':') + 1);
    return path.first(folder.size) == folder;
}

class SpoolFile {
public:
    Spool *spool = nullptr;

#if defined(HLDUMP_HAS_RUN_LEDGER) && HLDUMP_POOL_SLOTS > 0
    // A forked child shares the mapping, and must leave it alone even before it has noticed the fork.
    bool is_parents() const {
        return spool != nullptr && *wiped_by_fork == 0;
    }

    // Leaves `spool` null if there can be none.
    HLDUMP_NOINLINE void open(const char *capture) {
        void *page = mmap(nullptr, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (page == MAP_FAILED) {
            return;
        }
        wiped_by_fork = static_cast<uint8_t *>(page);
        *wiped_by_fork = 1;
        constexpr int wipe_on_fork = 18; // older headers lack MADV_WIPEONFORK
        with_path(capture, [&](const char *path) {
            const int file =
                madvise(page, 1, wipe_on_fork) == 0 ? open_at(AT_FDCWD, path, O_RDWR | O_CREAT | O_EXCL, 0600) : -1;
            if (file < 0) {
                return;
            }
            // A store to a page that the disk has no room for would raise SIGBUS.
            if (without_fatal_signals({file}, [&] { return fallocate(file, 0, 0, sizeof(Spool)); }) == 0) {
                void *mapped = mmap(nullptr, sizeof(Spool), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
                spool = mapped != MAP_FAILED ? static_cast<Spool *>(mapped) : nullptr;
            }
            close(file);
        });
        if (spool == nullptr) {
            remove(capture);
        }
    }

    void remove(const char *capture) {
        if (wiped_by_fork != nullptr) {
            with_path(capture, [](const char *path) { unlinkat(AT_FDCWD, path, 0); });
        }
        unmap();
    }

    void unmap() {
        if (spool != nullptr) {
            munmap(spool, sizeof(Spool));
        }
        if (wiped_by_fork != nullptr) {
            munmap(wiped_by_fork, 1);
        }
        *this = {};
    }

private:
    uint8_t *wiped_by_fork = nullptr;

    template<typename Use>
    HLDUMP_NOINLINE static void with_path(const char *capture, Use use) {
        char path[max_path_bytes + 8];
        ByteWriter out(path, sizeof path);
        out.text(capture);
        out.text(hldump::run::spool_suffix);
        use(out.terminated());
    }
#else
    static bool is_parents() {
        return false;
    }
    void open(const char * /*capture*/) {
    }
    void remove(const char * /*capture*/) {
    }
    void unmap() {
    }
#endif
};

} // namespace
