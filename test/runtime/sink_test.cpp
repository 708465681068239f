// Sinks that fail, stall or take a little at a time.

#include "support/memory_sink.h"
#include "support/test_buffer.h"

namespace test {
namespace {

// One layout for each route to the sink: direct, listed rows, blocks in order, scattered blocks.
const std::vector<Dims> routes = {
    dense({900, 3}), {{-1, 1100, 1}, {0, 3, 1101}}, {{0, 90, -1}, {0, 40, 90}}, {{0, 1500, 3}, {0, 1, 0}, {0, 3, 1}}};

template<typename Check>
void for_each_way(Check check) {
    for (const std::string &extension : all_extensions) {
        for (const Dims &dims : routes) {
            for (const int way : {0, 1, 2, 3}) {
                SCOPED_TRACE(extension + ", way " + std::to_string(way));
                TestBuffer buffer(u16, dims);
                std::vector<uint8_t> scratch(2048);
                hldump_options options = HLDUMP_OPTIONS_INIT;
                options.scratch = scratch.data();
                options.scratch_size = scratch.size();
                options.compress = way / 2;
                const std::string name = "x." + extension;
                check([&](MemorySink &to) { return hldump_write_to_sink(&to.sink, name.c_str(), buffer, &options); },
                      way % 2 == 0);
            }
        }
    }
}

TEST(Sink, AFailureOfAnyCallIsReportedAndEndsTheDump) {
    for_each_way([](const auto &dump, bool capable) {
        MemorySink working(capable, capable);
        ASSERT_EQ(dump(working).code, HLDUMP_OK);
        for (int failing = 0; failing < working.calls; failing++) {
            MemorySink memory(capable, capable);
            memory.answer = [&](int call, size_t size) { return call == failing ? -ENOSPC : int64_t(size); };
            const hldump_status status = dump(memory);
            ASSERT_EQ(status.code, HLDUMP_IO_ERROR);
            ASSERT_EQ(status.error, ENOSPC);
            ASSERT_EQ(memory.calls, failing + 1);
        }
    });
}

TEST(Sink, ShortWritesAndInterruptionsAreRetried) {
    for_each_way([](const auto &dump, bool capable) {
        MemorySink working(capable, capable), reluctant(capable, capable);
        reluctant.answer = [](int call, size_t size) { return call % 3 == 1 ? -EINTR : int64_t(size + 2) / 3; };
        ASSERT_EQ(dump(working).code, HLDUMP_OK);
        ASSERT_EQ(dump(reluctant).code, HLDUMP_OK);
        ASSERT_TRUE(reluctant.bytes == working.bytes);
    });
}

TEST(Sink, TakingNothingOrTooMuchIsAnError) {
    TestBuffer buffer(u8, dense({35}));
    for (const int64_t result : {int64_t(0), int64_t(36), INT64_MIN}) {
        MemorySink memory;
        memory.answer = [&](int, size_t) { return result; };
        EXPECT_EQ(hldump_write_to_sink(&memory.sink, "x.raw", buffer, nullptr).code, HLDUMP_IO_ERROR);
    }
}

} // namespace
} // namespace test
