// The runtime's use of F_SETNOSIGPIPE, against a stand-in for macOS: a flag on each open file, without
// which a closed pipe's signal reaches the process whatever this thread blocks.

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include <csignal>
#include <map>

#include "hldump.h"
#include "support/test_buffer.h"

namespace {

int signals_sent;

bool &is_quiet(int file) {
    static std::map<ino_t, bool> flags;
    struct stat info = {};
    fstat(file, &info);
    return flags[info.st_ino];
}

ssize_t signal_if_broken(int file, ssize_t result) {
    if (result < 0 && errno == EPIPE) {
        signals_sent += int(!is_quiet(file));
        errno = EPIPE;
    }
    return result;
}

} // namespace

extern "C" {
int __real_fcntl64(int file, int command, intptr_t argument);
ssize_t __real_write(int file, const void *data, size_t size);
ssize_t __real_writev(int file, const iovec *spans, int count);

int __wrap_fcntl64(int file, int command, intptr_t argument) {
    if (command == F_SETNOSIGPIPE) {
        is_quiet(file) = int(argument) != 0;
        return 0;
    }
    return command == F_GETNOSIGPIPE ? int(is_quiet(file)) : __real_fcntl64(file, command, argument);
}
ssize_t __wrap_write(int file, const void *data, size_t size) {
    return signal_if_broken(file, __real_write(file, data, size));
}
ssize_t __wrap_writev(int file, const iovec *spans, int count) {
    return signal_if_broken(file, __real_writev(file, spans, count));
}
}

namespace test {
namespace {

TEST(QuietPipe, ADumpAndItsMessageSendNoSignalAndLeaveTheFlagAsItWas) {
    int ends[2];
    ASSERT_EQ(pipe(ends), 0);
    close(ends[0]);
    const int standard_error = dup(STDERR_FILENO);
    dup2(ends[1], STDERR_FILENO);
    TestBuffer buffer(u8, dense({5}));
    for (const bool flag : {true, false}) {
        is_quiet(ends[1]) = flag;
        EXPECT_EQ(hldump_write("/dev/stderr", buffer, nullptr).error, EPIPE);
        EXPECT_NE(hldump_debug_to_file(nullptr, "/dev/full", buffer), 0);
        EXPECT_EQ(signals_sent, 0);
        EXPECT_EQ(is_quiet(ends[1]), flag);
    }
    dup2(standard_error, STDERR_FILENO);

    std::signal(SIGPIPE, SIG_IGN);
    EXPECT_EQ(write(ends[1], "x", 1), -1);
    EXPECT_EQ(signals_sent, 1) << "the program's own write still signals";
}

} // namespace
} // namespace test
