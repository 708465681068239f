// Many threads dumping at once, and one dump on many threads.

#include <atomic>
#include <thread>

#include "hldump_internal.h"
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

// The calls that instrumented pipelines make, since Halide's own threads cannot run under TSan.
TEST_F(Threads, CallsAndTheirTilesShareOneCapture) {
    constexpr int width = 8000, size = 200 * width; // enough to fill several buffers
    MemorySink memory(false);
    ASSERT_EQ(hldump_capture_to_sink(&memory.sink).code, HLDUMP_OK);
    on_threads(3, [](int pipeline) {
        uint8_t state[HLDUMP_CALL_BYTES + HLDUMP_CALL_BYTES_PER_STAGE];
        const hldump_stage stage = {"f", R"("type": "uint8", "rank": 2)"};
        void *call = hldump_begin_call(nullptr, state, "p", "host", &stage, 1, nullptr, 0);
        // Each row has its own storage, so the merger runs out of batches.
        const std::vector<uint8_t> values(size, 0xF0 + pipeline);
        on_threads(4, [&](int tile) {
            for (int y = 50 * tile; y < 50 * tile + 50; y++) {
                const hldump_region_dimension row[] = {{0, width - 1, 0, 0, 1}, {y, y, y, 0, width}};
                hldump_record_region(call, 0, &values[width * y], halide_type_uint, 8, 2, row);
            }
            TestBuffer plain(u8, dense({2}));
            plain.fill(0xFF);
            EXPECT_EQ(hldump_debug_to_file(nullptr, "x.npy", plain), 0);
        });
        hldump_end_call(nullptr, call);
    });
    hldump_end_capture();
    for (const auto &[value, count] : {std::pair(0xF0, size), {0xF1, size}, {0xF2, size}, {0xFF, 24}}) {
        EXPECT_EQ(std::count(memory.bytes.begin(), memory.bytes.end(), char(value)), count);
    }
}

TEST_F(Threads, NoPlainFrameIsBegunTwice) {
    MemorySink memory(false);
    ASSERT_EQ(hldump_capture_to_sink(&memory.sink).code, HLDUMP_OK);
    on_threads(4, [](int) {
        TestBuffer buffer(u8, dense({2}));
        for (int round = 0; round < 300; round++) {
            hldump_debug_to_file(nullptr, "x.npy", buffer);
            hldump_next_frame();
        }
    });
    hldump_end_capture();
    std::set<std::string> members;
    for (size_t at = 0; at < memory.bytes.size(); at += 512) {
        const std::string name = memory.bytes.c_str() + at;
        ASSERT_TRUE(name.rfind("debug_to_file/", 0) != 0 || members.insert(name).second) << name;
    }
    EXPECT_GT(members.size(), 1200U);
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
