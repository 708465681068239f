#include "cli/run/child.h"

#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "core/error.h"

extern char **environ;

namespace hldump::tool {
namespace {

constexpr int passed_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};

pid_t child_process;

// A terminal's signals reach the child by themselves.
void pass_on(int number, siginfo_t *info, void * /*context*/) {
    if (info->si_pid != 0 && info->si_pid != child_process) {
        kill(child_process, number);
    }
}

} // namespace

int run_child(const std::vector<std::string> &command) {
    std::vector<std::string> words = command;
    std::vector<char *> arguments(words.size() + 1);
    std::transform(words.begin(), words.end(), arguments.begin(), [](std::string &word) { return word.data(); });

    // Signals wait until there is a child to pass them to.
    sigset_t passed, before, changed_by_tool;
    sigemptyset(&passed);
    for (const int number : passed_signals) {
        sigaddset(&passed, number);
    }
    sigprocmask(SIG_BLOCK, &passed, &before);
    sigemptyset(&changed_by_tool);
    sigaddset(&changed_by_tool, SIGXFSZ);
    std::signal(SIGCHLD, SIG_DFL);

    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &before);
    posix_spawnattr_setsigdefault(&attributes, &changed_by_tool);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    const int error = posix_spawnp(&child_process, arguments[0], nullptr, &attributes, arguments.data(), environ);
    posix_spawnattr_destroy(&attributes);
    if (error != 0) {
        fail("cannot run {}: {}", command[0], std::strerror(error));
    }

    struct sigaction action = {};
    action.sa_sigaction = pass_on;
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    for (const int number : passed_signals) {
        sigaction(number, &action, nullptr);
    }
    sigprocmask(SIG_UNBLOCK, &passed, nullptr);
    int status = 0;
    waitpid(child_process, &status, 0);
    // Its id may now be another's, and the captures have yet to be put in place.
    sigprocmask(SIG_BLOCK, &passed, nullptr);
    return status;
}

void end_like(int wait_status) {
    if (WIFSIGNALED(wait_status)) {
        const int number = WTERMSIG(wait_status);
        const rlimit no_core = {0, 0};
        setrlimit(RLIMIT_CORE, &no_core);
        std::signal(number, SIG_DFL);
        sigset_t only;
        sigemptyset(&only);
        sigaddset(&only, number);
        sigprocmask(SIG_UNBLOCK, &only, nullptr);
        std::raise(number);
    }
    std::exit(WEXITSTATUS(wait_status));
}

} // namespace hldump::tool
