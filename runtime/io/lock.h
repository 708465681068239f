// The platform's lock. A scope guard would pull in the C++ unwinder, so this takes a function.
#pragma once

#include "../base/config.h"
#include "../include/hldump.h"

namespace {

template<typename Work>
void with_lock(uint32_t &lock, Work work) {
    hldump_platform_lock(&lock);
    work();
    hldump_platform_unlock(&lock);
}

// A forked child inherits locks that other threads held, and not those threads. pthread_atfork would
// need a constructor or the heap, so each user of a lock looks for a new process first.
class ForkWatch {
public:
    // Other threads wait while `reset` runs.
    template<typename Reset>
    void once_in_child(Reset reset) {
        const uint32_t process = hldump_platform_process_id();
        if (__atomic_load_n(&settled, __ATOMIC_ACQUIRE) == process) {
            return;
        }
        const uint32_t before = __atomic_exchange_n(&noticed, process, __ATOMIC_RELAXED);
        if (before != process) {
            if (before != 0) {
                reset();
            }
            __atomic_store_n(&settled, process, __ATOMIC_RELEASE);
        }
        while (__atomic_load_n(&settled, __ATOMIC_ACQUIRE) != process) {
        }
    }

private:
    uint32_t noticed = 0, settled = 0;
};

// For data that is still of use if a fork caught it halfway through a change.
class ForkSafeLock {
public:
    HLDUMP_NOINLINE uint32_t &word() {
        watch.once_in_child([&] { lock = 0; });
        return lock;
    }

private:
    ForkWatch watch;
    uint32_t lock = 0;
};

} // namespace
