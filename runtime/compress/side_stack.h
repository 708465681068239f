// ISA-L alone takes nearly all the stack that a dump is allowed, so it runs on one of its own.
#pragma once

#include <signal.h>
#include <stdint.h>

#ifdef __has_feature
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define HLDUMP_SANITIZED
#endif
#endif

// Sanitizers cannot follow a change of stack.
#if defined(__GLIBC__) && !defined(HLDUMP_SANITIZED) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
#include <ucontext.h>

namespace {

class SideStack {
public:
    void run(void (*function)(void *), void *argument) {
        call = function;
        call_argument = argument;
        getcontext(&callee);
        sigfillset(&callee.uc_sigmask); // the program's handlers may need more room than this
        callee.uc_stack.ss_sp = memory;
        callee.uc_stack.ss_size = sizeof memory;
        callee.uc_link = &caller;
        const auto address = uint64_t(uintptr_t(this));
        makecontext(&callee, reinterpret_cast<void (*)()>(enter), 2, unsigned(address >> 32), unsigned(address));
        swapcontext(&caller, &callee);
    }

private:
    ucontext_t caller, callee;
    void (*call)(void *);
    void *call_argument;
    alignas(64) uint8_t memory[64 << 10];

    // makecontext passes only ints.
    static void enter(unsigned high, unsigned low) {
        const auto &self = *reinterpret_cast<SideStack *>(uintptr_t(uint64_t(high) << 32 | low));
        self.call(self.call_argument);
    }
};

} // namespace

#else

namespace {

struct SideStack {
    void run(void (*function)(void *), void *argument) {
        function(argument);
    }
};

} // namespace

#endif
