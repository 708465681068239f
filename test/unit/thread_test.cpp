// Many threads dumping at once, and one dump on many threads.

#include <atomic>
#include <thread>

#include "support/memory_sink.h"
#include "support/scratch_directory.h"
#include "support/test_buffer.h"

namespace test {
namespace {

using Threads = InScratchDirectory;

void on_threads(int count, const std::function<void(int)> &work) {
    std::vector<std::thread> threads;
    threads.reserve(count);
    for (int index = 0; index < count; index++) {
        threads.emplace_back(work, index);
    }
    for (std::thread &thread : threads) {
        thread.join();
    }
}

TEST_F(Threads, RacingForOnePathLeavesOneWholeFile) {
    on_threads(4, [](int index) {
        TestBuffer buffer(u8, {{0, 300, 301}, {0, 300, 1}});
        buffer.fill(index);
        for (int round = 0; round < 25; round++) {
            ASSERT_EQ(hldump_write("made/by/all/x.raw", buffer, nullptr).code, HLDUMP_OK);
            const std::string seen = read_file("made/by/all/x.raw");
            ASSERT_TRUE(seen == std::string(300 * 300, seen.at(0)));
        }
    });
    EXPECT_EQ(files_in("made/by/all"), std::set<std::string>{"x.raw"});
}

TEST_F(Threads, MoreDumpsAtOnceThanThePoolHasSlots) {
    constexpr int count = 20;
    std::atomic<int> writing = 0;
    on_threads(count, [&](int index) {
        TestBuffer buffer(u16, {{0, 200, 100}, {0, 100, 1}}, index);
        MemorySink memory;
        memory.answer = [&](int call, size_t size) {
            for (writing += int(call == 0); writing < count;) {
                std::this_thread::yield();
            }
            return int64_t(size);
        };
        EXPECT_EQ(hldump_write_to_sink(&memory.sink, "x.raw", buffer, nullptr).code, HLDUMP_OK);
        EXPECT_TRUE(memory.bytes == buffer.elements());
    });
}

TEST_F(Threads, MoreCompressionsAtOnceThanCompressors) {
    TestBuffer buffer(u16, {{0, 200, 100}, {0, 100, 1}});
    const std::string expected = dump_of("x.raw.gz", buffer);
    on_threads(12, [&](int) { EXPECT_TRUE(dump_of("x.raw.gz", buffer) == expected); });
}

TEST_F(Threads, OneDumpOnSeveralThreadsHasTheSameBytes) {
    static std::atomic<int> loops;
    hldump_options options = HLDUMP_OPTIONS_INIT;
    options.threads = 3;
    options.parallel_for = [](void *user_context, hldump_task task, int min, int size, uint8_t *closure) {
        loops++;
        on_threads(size, [&](int index) { task(user_context, min + index, closure); });
        return 0;
    };
    TestBuffer buffer(f64, {{0, 1001, 700}, {0, 699, 1}});
    const std::string expected = dump_of("x.mat", buffer);
    ASSERT_EQ(hldump_write("x.mat", buffer, &options).code, HLDUMP_OK);
    EXPECT_TRUE(read_file("x.mat") == expected);
    EXPECT_EQ(loops, 1);

    MemorySink stream(false);
    ASSERT_EQ(hldump_write_to_sink(&stream.sink, "x.mat", buffer, &options).code, HLDUMP_OK);
    EXPECT_TRUE(stream.bytes == expected);

    options.parallel_for = [](void *, hldump_task, int, int, uint8_t *) { return -1; };
    EXPECT_TRUE(dump_of("x.mat", buffer, &options) == expected);
}

TEST_F(Threads, SettingsChangeWhileOthersDump) {
    TestBuffer buffer(u8, dense({3, 2}));
    const std::string for_numpy = dump_of("x.npy", buffer);
    hldump_set("HLDUMP_NPY", "halide");
    const std::string for_halide = dump_of("x.npy", buffer);
    EXPECT_NE(for_numpy, for_halide);
    on_threads(3, [&](int index) {
        for (int round = 0; round < 300; round++) {
            hldump_set(index == 0 ? "HLDUMP_DIR" : "HLDUMP_NPY", round % 2 == 0 ? "numpy" : "halide");
            const std::string seen = dump_of("x.npy", buffer);
            ASSERT_TRUE(seen == for_numpy || seen == for_halide);
        }
    });
    hldump_set("HLDUMP_DIR", nullptr);
    hldump_set("HLDUMP_NPY", nullptr);
}

} // namespace
} // namespace test
