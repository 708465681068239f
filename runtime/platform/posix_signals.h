// A write to a closed pipe, or past the file size limit, raises a signal that ends the process.
// Holding it back on this thread leaves just the error, and the program's handlers untouched.
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <signal.h>

#include "../io/lock.h"

namespace {

// Those that a write may go to: one, or standard output and standard error.
struct Descriptors {
    int first, count = 1;
};

#ifdef F_SETNOSIGPIPE

struct {
    ForkSafeLock lock;
    int count;
} pipe_writers;

// macOS sends SIGPIPE to any thread that will take it, so there the file itself must be told not to.
// The program may share the file, so that is undone, unless another write may still rely on it.
template<typename Write>
int64_t with_quiet_pipes(Descriptors descriptors, Write write) {
    bool was_loud[2] = {};
    with_lock(pipe_writers.lock.word(), [&] {
        pipe_writers.count++;
        for (int i = 0; i < descriptors.count; i++) {
            was_loud[i] = fcntl(descriptors.first + i, F_GETNOSIGPIPE) == 0;
            fcntl(descriptors.first + i, F_SETNOSIGPIPE, 1);
        }
    });
    const int64_t result = write();
    with_lock(pipe_writers.lock.word(), [&] {
        pipe_writers.count--;
        for (int i = 0; i < descriptors.count; i++) {
            if (was_loud[i] && pipe_writers.count == 0) {
                fcntl(descriptors.first + i, F_SETNOSIGPIPE, 0);
            }
        }
    });
    return result;
}

#else

template<typename Write>
int64_t with_quiet_pipes(Descriptors /*descriptors*/, Write write) {
    return write();
}

#endif

// Returns what write() does, or a negated errno.
template<typename Write>
int64_t without_fatal_signals(Descriptors descriptors, Write write) {
    sigset_t fatal, before, pending;
    sigemptyset(&fatal);
    sigaddset(&fatal, SIGPIPE);
    sigaddset(&fatal, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &fatal, &before);
    const int64_t result = with_quiet_pipes(descriptors, write);
    // Not only after EPIPE: a pipe that closes partway gives a short count and the signal too.
    sigpending(&pending);
    const int signals[] = {SIGPIPE, SIGXFSZ};
    for (int signal : signals) {
        if (sigismember(&pending, signal) == 1 && sigismember(&before, signal) == 0) {
            sigemptyset(&fatal);
            sigaddset(&fatal, signal);
#if defined(__APPLE__) || (defined(__ANDROID__) && __ANDROID_API__ < 23)
            sigwait(&fatal, &signal);
#else
            const timespec no_wait = {};
            sigtimedwait(&fatal, nullptr, &no_wait);
#endif
        }
    }
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    return result;
}

} // namespace
