// A write to a closed pipe, or past the file size limit, raises a signal that ends the process.
// Holding it back on this thread leaves just the error, and the program's handlers untouched.
#pragma once

#include <errno.h>
#include <signal.h>

namespace {

// Returns what write() does, or a negated errno.
template<typename Write>
int64_t without_fatal_signals(Write write) {
    sigset_t fatal, before, pending;
    sigemptyset(&fatal);
    sigaddset(&fatal, SIGPIPE);
    sigaddset(&fatal, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &fatal, &before);
    const int64_t result = write();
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
