// The stdio platform writes in place, so threads must take turns.

#include <thread>

#include "support/memory_sink.h"
#include "support/scratch_directory.h"
#include "support/test_buffer.h"

namespace test {
namespace {

using Stdio = InScratchDirectory;

TEST_F(Stdio, TwoThreadsOnOnePathLeaveOneWholeFile) {
    // Rows this long are each written by themselves.
    const auto dump = [](int value) {
        TestBuffer buffer(u8, {{0, 256 << 10, 1}, {0, 10 + value, 0}});
        buffer.fill(value);
        EXPECT_EQ(hldump_write("x.raw", buffer, nullptr).code, HLDUMP_OK);
    };
    for (int round = 0; round < 30; round++) {
        std::thread other(dump, 1);
        dump(2);
        other.join();
        const std::string seen = read_file("x.raw");
        ASSERT_TRUE(seen == std::string((10 + seen.at(0)) << 18, seen.at(0)));
    }
}

} // namespace
} // namespace test
