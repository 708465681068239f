// Fails, interrupts or dies at each system call of a dump in turn. The linker's --wrap sends the
// runtime's calls through here.

#include <fcntl.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include <csignal>

#include "support/memory_sink.h"
#include "support/scratch_directory.h"
#include "support/test_buffer.h"

namespace {

struct Faults {
    bool armed = false;
    bool has_unnamed_files = true;
    int calls = 0, chosen = -1;
    int error = 0;    // 0 to die
    std::string only; // the one function to count
    std::string hit;
} faults;

bool fails(const char *function) {
    if (!faults.armed || (!faults.only.empty() && faults.only != function) || faults.calls++ != faults.chosen) {
        return false;
    }
    if (faults.error == 0) {
        raise(SIGKILL);
    }
    faults.hit = function;
    errno = faults.error;
    return true;
}

} // namespace

#define WRAP(result, name, parameters, arguments)                                                                      \
    extern "C" result __real_##name parameters;                                                                        \
    extern "C" result __wrap_##name parameters {                                                                       \
        return fails(#name) ? -1 : __real_##name arguments;                                                            \
    }

WRAP(ssize_t, write, (int file, const void *data, size_t size), (file, data, size))
WRAP(ssize_t, pwrite64, (int file, const void *data, size_t size, off64_t at), (file, data, size, at))
WRAP(ssize_t, writev, (int file, const iovec *spans, int count), (file, spans, count))
WRAP(int, fallocate64, (int file, int mode, off64_t at, off64_t size), (file, mode, at, size))
WRAP(int, fsetxattr, (int file, const char *name, const void *value, size_t size, int flags),
     (file, name, value, size, flags))
WRAP(int, linkat, (int a, const char *from, int b, const char *to, int flags), (a, from, b, to, flags))
WRAP(int, renameat, (int a, const char *from, int b, const char *to), (a, from, b, to))

extern "C" int __real_openat64(int directory, const char *name, int flags, mode_t mode);
extern "C" int __wrap_openat64(int directory, const char *name, int flags, mode_t mode) {
    if ((flags & O_TMPFILE) == O_TMPFILE && !faults.has_unnamed_files) {
        errno = EOPNOTSUPP;
        return -1;
    }
    return fails("openat64") ? -1 : __real_openat64(directory, name, flags, mode);
}

// A close that fails has still closed.
extern "C" int __real_close(int file);
extern "C" int __wrap_close(int file) {
    const int result = __real_close(file);
    return fails("close") ? -1 : result;
}

namespace test {
namespace {

class SystemCall : public InScratchDirectory {
protected:
    TestBuffer buffer{u8, dense({1})};
    std::string expected;
    bool replaces = false;

    hldump_status dump(TestBuffer &source, int chosen, int error) {
        std::filesystem::remove_all("d");
        std::filesystem::create_directory("d");
        if (replaces) {
            std::ofstream("d/x.npy") << "old";
        }
        std::vector<uint8_t> scratch(8192);
        hldump_options options = HLDUMP_OPTIONS_INIT;
        options.scratch = scratch.data();
        options.scratch_size = scratch.size();
        faults.calls = 0;
        faults.chosen = chosen;
        faults.error = error;
        faults.armed = true;
        const hldump_status status = hldump_write("d/x.npy", source, &options);
        faults.armed = false;
        return status;
    }

    bool is_old() const {
        return replaces ? read_file("d/x.npy") == "old" : !std::filesystem::exists("d/x.npy");
    }
    bool is_new() const {
        return read_file("d/x.npy") == expected;
    }
    static bool has_litter() {
        return files_in("d").size() > (std::filesystem::exists("d/x.npy") ? 1 : 0);
    }

    void for_each_call(const std::function<void(TestBuffer &, int)> &check) {
        for (const Dims &dims : {Dims{{0, 3000, 1}, {0, 3, 3001}}, Dims{{0, 4000, 3}, {0, 3, 1}}}) {
            TestBuffer source(u8, dims);
            expected = dump_of("x.npy", source);
            for (const int way : {0, 1, 2, 3}) {
                replaces = way % 2 == 1;
                faults.has_unnamed_files = way < 2;
                ASSERT_EQ(dump(source, -1, EIO).code, HLDUMP_OK);
                const int calls = faults.calls;
                ASSERT_GE(calls, 7);
                for (int call = 0; call < calls; call++) {
                    SCOPED_TRACE("way " + std::to_string(way) + ", call " + std::to_string(call));
                    check(source, call);
                }
            }
        }
    }

    void TearDown() override {
        faults = {};
        InScratchDirectory::TearDown();
    }
};

TEST_F(SystemCall, AFullDiskLeavesTheOldFileOrAWholeNewOneAndNothingElse) {
    const size_t open_files = files_in("/proc/self/fd").size();
    for_each_call([&](TestBuffer &source, int call) {
        const hldump_status status = dump(source, call, ENOSPC);
        if (status.code == HLDUMP_OK) {
            // There is another way to open, and the directory's close does not matter.
            EXPECT_TRUE(is_new() && (faults.hit == "openat64" || faults.hit == "close")) << faults.hit;
        } else {
            EXPECT_EQ(status.error, ENOSPC);
            EXPECT_TRUE(is_old() || (is_new() && faults.hit == "close")) << faults.hit;
        }
        EXPECT_FALSE(has_litter());
        EXPECT_EQ(files_in("/proc/self/fd").size(), open_files);
    });
}

TEST_F(SystemCall, AnInterruptedCallIsRetried) {
    for_each_call([&](TestBuffer &source, int call) {
        EXPECT_EQ(dump(source, call, EINTR).code, HLDUMP_OK) << faults.hit;
        EXPECT_TRUE(is_new() && !has_litter());
    });
}

TEST_F(SystemCall, AKillLeavesTheOldFileOrAWholeNewOne) {
    int littered = 0;
    for_each_call([&](TestBuffer &source, int call) {
        if (fork() == 0) {
            dump(source, call, 0);
            _exit(0);
        }
        int status = 0;
        wait(&status);
        EXPECT_TRUE(WIFSIGNALED(status));
        EXPECT_TRUE(is_old() || is_new());
        littered += int(faults.has_unnamed_files && has_litter());
    });
    // Linux cannot link over a file, so for each layout there is one moment, before the rename.
    EXPECT_LE(littered, 2);
}

TEST_F(SystemCall, AFailingCloseIsAFailureAndKeepsTheOldFile) {
    replaces = true;
    faults.only = "close";
    EXPECT_EQ(text_of(dump(buffer, 0, EIO)), "d/x.npy: cannot finish the file: Input/output error");
    EXPECT_TRUE(is_old());
}

TEST_F(SystemCall, AFileWhoseAclCannotBeCopiedIsLeftToItsOwner) {
    std::ofstream("x.npy") << "old";
    ASSERT_EQ(std::system("setfacl --set u::rw,u:1234:rw,g::-,o::r x.npy"), 0);
    faults.only = "fsetxattr";
    faults.chosen = 0;
    faults.error = EINVAL; // as for a user whom a container does not know
    faults.armed = true;
    EXPECT_NE(text_of(hldump_write("x.npy", buffer, nullptr)).find("fewer users"), std::string::npos);
    EXPECT_EQ(std::filesystem::status("x.npy").permissions(), std::filesystem::perms(0600));
}

TEST_F(SystemCall, AFileThatCannotBeRenamedOverIsWrittenInPlace) {
    replaces = true;
    faults.only = "renameat";
    TestBuffer source(u8, dense({10000}));
    expected = dump_of("x.npy", source);
    EXPECT_NE(text_of(dump(source, 0, EBUSY)).find("in place"), std::string::npos);
    EXPECT_TRUE(is_new() && !has_litter());
}

} // namespace
} // namespace test
