#include "cli/run/child.h"

#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstring>
#include <thread>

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

// As a shell would, this gives a script that has no #! line to sh.
int spawn(std::vector<std::string> words, const posix_spawnattr_t &attributes) {
    std::vector<char *> arguments(words.size() + 1);
    std::transform(words.begin(), words.end(), arguments.begin(), [](std::string &word) { return word.data(); });
    const int error = posix_spawnp(&child_process, arguments[0], nullptr, &attributes, arguments.data(), environ);
    if (error != ENOEXEC || words[0] == "/bin/sh") {
        return error;
    }
    words.insert(words.begin(), {"/bin/sh", "-c", R"(exec "$0" "$@")"});
    return spawn(words, attributes);
}

// Helpers such as Python's resource tracker end just after the program.
bool wait_for_orphans() {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(2);
    for (pid_t ended = 0; ended >= 0; ended = waitpid(-1, nullptr, WNOHANG)) {
        if (ended == 0 && std::chrono::steady_clock::now() > deadline) {
            return false;
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(ended == 0 ? 1 : 0));
    }
    return true;
}

} // namespace

Ending run_child(const std::vector<std::string> &command) {
#ifdef __linux__
    prctl(PR_SET_CHILD_SUBREAPER, 1); // so that its orphans become children of this process
#endif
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
    const int error = spawn(command, attributes);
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
    for (pid_t ended = 0; ended >= 0 && ended != child_process;) {
        ended = wait(&status);
    }
    // Its id may now be another's, and the captures have yet to be put in place.
    sigprocmask(SIG_BLOCK, &passed, nullptr);
    return {status, !wait_for_orphans()};
}

std::string ending_text(int wait_status) {
    return WIFSIGNALED(wait_status)
               ? fmt::format("was ended by signal {} ({})", WTERMSIG(wait_status), strsignal(WTERMSIG(wait_status)))
               : fmt::format("ended with status {}", WEXITSTATUS(wait_status));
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
