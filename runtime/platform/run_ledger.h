// Tells `hldump run` what no capture can. It needs only libc, so the loaders use it too.
#pragma once

#include "../base/run_protocol.h"

#if defined(__linux__) && !defined(__ANDROID__) && !defined(HLDUMP_PLATFORM_NONE) && !defined(HLDUMP_PLATFORM_STDIO)
#define HLDUMP_HAS_RUN_LEDGER

#include <stdlib.h>
#include <sys/shm.h>
#include <unistd.h>
#endif

namespace hldump::run {

static inline void leave_note([[maybe_unused]] Note note, [[maybe_unused]] int error = 0) {
#ifdef HLDUMP_HAS_RUN_LEDGER
    const char *digit = getenv(variable);
    if (digit == nullptr) {
        return;
    }
    unsigned id = 0;
    for (; *digit >= '0' && *digit <= '9'; digit++) {
        id = id * 10 + unsigned(*digit - '0');
    }
    auto *ledger = static_cast<Ledger *>(shmat(int(id), nullptr, 0));
    if (reinterpret_cast<intptr_t>(ledger) == -1) {
        return;
    }
    if (ledger->mark == ledger_mark) {
        ledger->notes[size_t(note)] = {getpid(), error};
    }
    shmdt(ledger);
#endif
}

} // namespace hldump::run
