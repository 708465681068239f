// The walker against a naive one, over random layouts. RC_PARAMS sets the seed and the count.

#include <numeric>

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "support/memory_sink.h"
#include "support/test_buffer.h"

namespace test {
namespace {

int between(int least, int most) {
    return *rc::gen::resize(100, rc::gen::inRange(least, most + 1));
}

bool one_in(int chances) {
    return between(1, chances) == chances;
}

// Mostly what schedules make (permuted, padded), with flips, gaps and broadcasts mixed in.
Dims random_dims(int elements) {
    const int rank = one_in(8) ? between(0, 16) : between(1, 4);
    Dims dims(rank);
    std::vector<int> order(rank);
    std::iota(order.begin(), order.end(), 0);
    std::minstd_rand shuffler(between(1, 1 << 20));
    std::shuffle(order.begin(), order.end(), shuffler);
    for (const int d : order) {
        const int most = rank > 4 ? 3 : one_in(3) ? 4 : one_in(4) ? 3000 : 80;
        dims[d].extent = between(1, std::max(1, std::min(most, elements)));
        dims[d].min = *rc::gen::element(0, -3, INT32_MIN, INT32_MAX - dims[d].extent + 1);
        elements /= dims[d].extent;
    }

    std::sort(order.begin(), order.end());
    if (!one_in(4)) {
        std::shuffle(order.begin(), order.end(), shuffler);
    }
    int stride = one_in(6) ? between(2, 8) : 1;
    for (const int d : order) {
        dims[d].stride = one_in(15) ? 0 : one_in(6) ? -stride : stride;
        stride = stride * dims[d].extent + (rank <= 4 && one_in(4) ? between(1, 5) : 0);
    }
    return dims;
}

int run_backwards(void *user_context, hldump_task task, int min, int size, uint8_t *closure) {
    for (int index = min + size; index-- > min;) {
        task(user_context, index, closure);
    }
    return 0;
}

// Dumps with a random sink, scratch size and thread count.
std::string dump_somehow(const std::string &name, halide_buffer_t *buffer, hldump_options options) {
    const size_t scratch_size = *rc::gen::element(0, 1, between(256, 600), between(600, 5000), between(5000, 70000));
    const GuardedMemory scratch(scratch_size);
    options.scratch = scratch_size > 0 ? scratch.data : nullptr;
    options.scratch_size = scratch_size;
    options.parallel_for = one_in(4) ? run_backwards : nullptr;
    MemorySink memory(one_in(2), one_in(2));
    RC_ASSERT(hldump_write_to_sink(&memory.sink, name.c_str(), buffer, &options).code == HLDUMP_OK);
    return memory.bytes;
}

RC_GTEST_PROP(Walker, GivesTheElementsOfTheNaiveWalk, ()) {
    TestBuffer buffer(*rc::gen::elementOf(all_types), random_dims(20000), between(0, 999), one_in(2));
    const bool right = dump_somehow("x.tmp", buffer, HLDUMP_OPTIONS_INIT).substr(20) == buffer.elements(true);
    RC_ASSERT(right);
}

RC_GTEST_PROP(Walker, EveryFormatDependsOnTheValuesAlone, ()) {
    const halide_type_t type = *rc::gen::elementOf(all_types);
    TestBuffer strided(type, random_dims(6000), between(0, 999), one_in(2));
    Dims packed_dims = strided.dims;
    int stride = 1;
    for (halide_dimension_t &dim : packed_dims) {
        dim.stride = std::exchange(stride, stride * dim.extent);
    }
    TestBuffer packed(type, packed_dims);
    strided.elements().copy(reinterpret_cast<char *>(packed.raw.host), packed.size);

    hldump_options options = HLDUMP_OPTIONS_INIT;
    options.tiff = between(HLDUMP_TIFF_PLANAR, HLDUMP_TIFF_PAGES);
    options.compress = *rc::gen::element(0, 0, 1, 2);
    const std::string name = "x." + *rc::gen::elementOf(all_extensions);
    const bool same = dump_somehow(name, strided, options) == dump_of(name, packed, &options);
    RC_ASSERT(same);
}

void expect_naive_elements(halide_type_t type, const Dims &dims) {
    for (const bool guard_start : {false, true}) {
        TestBuffer buffer(type, dims, 1, guard_start);
        EXPECT_TRUE(dump_of("x.tmp", buffer).substr(20) == buffer.elements(true))
            << int(type.bits) << " bits, extent " << dims[0].extent << ", stride " << dims[0].stride;
    }
}

TEST(Walker, EveryKernelAtEverySizeAroundItsVectorWidth) {
    for (const halide_type_t type : {u8, u16, f16, bf16, f32, f64}) {
        for (const int n : {15, 16, 17, 31, 32, 33, 64, 65, 130}) {
            expect_naive_elements(type, {{0, n, -1}});
            expect_naive_elements(type, {{0, n, 1}, {0, 3, n + 1}});
            expect_naive_elements(type, {{0, n, 259}, {0, 259, 1}});
            expect_naive_elements(type, {{0, n, 530}, {0, 515, 1}});
            expect_naive_elements(type, {{0, 150, n}, {0, n, -1}});
            expect_naive_elements(type, {{0, n, 150}, {0, 50, 3}, {0, 3, 1}});
            for (const int channels : {2, 3, 4, 8}) {
                expect_naive_elements(type, {{0, n, channels}, {0, channels, 1}});
                expect_naive_elements(type, {{0, n, channels}, {0, channels - 1, -1}});
                expect_naive_elements(type, {{0, channels, n}, {0, n, 1}});
            }
        }
    }
}

TEST(Walker, BytesInRowsThatCompeteForTheCache) {
    for (const int rows : {63, 64, 65, 130}) {
        for (const int columns : {63, 64, 79, 513, 530}) {
            expect_naive_elements(u8, {{0, rows, 2048}, {0, columns, 1}});
        }
    }
    expect_naive_elements(u8, {{0, 70, -4096}, {0, 600, -1}});
    expect_naive_elements(u8, {{0, 70, 2048}, {0, 3, 100}, {0, 90, 1}, {0, 2, 1024}});
    expect_naive_elements(u8, {{0, 1100, 2048}, {0, 2048, 1}});
}

TEST(Walker, LayoutsThatNeedSeveralBlocksOfThePool) {
    expect_naive_elements(f64, {{0, 701, 520}, {0, 513, 1}});
    expect_naive_elements(f64, {{0, 120001, 3}, {0, 3, 1}});
    expect_naive_elements(f64, {{0, 300, 1}, {0, 1100, 301}});
    expect_naive_elements(f64, {{0, 40000, 1}, {0, 3, -40001}});
}

// On x86 some of these offsets go through scratch memory.
TEST(Walker, DenseDataNearTheStartOfAPage) {
    TestBuffer buffer(u8, dense({1100000}), 1, true);
    for (int offset = 0; offset < 40; offset += 3, buffer.raw.host += 3, buffer.raw.dim[0].extent -= 3) {
        MemorySink memory(true, true);
        ASSERT_EQ(hldump_write_to_sink(&memory.sink, "x.tmp", buffer, nullptr).code, HLDUMP_OK);
        EXPECT_TRUE(memory.bytes.substr(20) == std::string(buffer.raw.host, buffer.raw.host + 1100000 - offset));
    }
}

TEST(Walker, WidensEveryHalf) {
    for (const halide_type_t type : {f16, bf16}) {
        TestBuffer buffer(type, dense({65536}));
        auto *halves = reinterpret_cast<uint16_t *>(buffer.raw.host);
        std::iota(halves, halves + 65536, 0);
        EXPECT_TRUE(dump_of("x.tmp", buffer).substr(20) == buffer.elements(true));
    }
}

TEST(Walker, CompressedBytesDoNotDependOnTheLayoutOfALargeBuffer) {
    TestBuffer padded(u32, {{0, 700, 1}, {0, 400, 0}});
    TestBuffer packed(u32, dense({700, 400}));
    padded.elements().copy(reinterpret_cast<char *>(packed.raw.host), packed.size);
    hldump_options options = HLDUMP_OPTIONS_INIT;
    options.compress = 1;
    for (const char *name : {"x.tiff", "x.mat", "x.h5", "x.raw.gz"}) {
        MemorySink stream(false, false);
        EXPECT_EQ(hldump_write_to_sink(&stream.sink, name, padded, &options).code, HLDUMP_OK);
        EXPECT_TRUE(stream.bytes == dump_of(name, packed, &options)) << name;
    }
}

TEST(Walker, DenseDataReachesTheSinkWithoutACopy) {
    TestBuffer buffer(f32, dense({300, 200, 3}));
    hldump_span last = {};
    const hldump_sink sink = {&last,
                              [](void *context, const void *data, size_t size) {
                                  *static_cast<hldump_span *>(context) = {data, size};
                                  return int64_t(size);
                              },
                              nullptr, nullptr};
    ASSERT_EQ(hldump_write_to_sink(&sink, "x.npy", buffer, nullptr).code, HLDUMP_OK);
    EXPECT_EQ(last.data, buffer.raw.host);
    EXPECT_EQ(last.size, buffer.size);
}

} // namespace
} // namespace test
