// The tool's work on several threads, for ThreadSanitizer to watch.
#include <cstring>
#include <numeric>
#include <random>

#include <gtest/gtest.h>

#include "compare/compare.h"
#include "compare/stats.h"
#include "core/canvas.h"

namespace {

using namespace hldump::tool;

// Enough for several pieces of work.
constexpr int64_t ramp_size = 3 << 20;

NewArray ramp() {
    NewArray values(Type::f32, {{0, ramp_size}});
    auto *elements = reinterpret_cast<float *>(values.data);
    std::iota(elements, elements + ramp_size, 0.0F);
    return values;
}

TEST(ToolThreads, SumAndBinEveryValueOnce) {
    const Stats stats = compute_stats(Values::whole(ramp().array), 3);
    EXPECT_DOUBLE_EQ(stats.mean, (ramp_size - 1) / 2.0);
    for (const uint64_t count : stats.histogram) {
        EXPECT_NEAR(count, ramp_size / 3.0, 2);
    }
}

TEST(ToolThreads, FindTheFirstDifference) {
    const NewArray changed = ramp();
    auto *elements = reinterpret_cast<float *>(changed.data);
    elements[ramp_size / 2] += 1;
    elements[ramp_size - 1] += 1;
    const Comparison found = compare(Values::whole(ramp().array), Values::whole(changed.array), {});
    ASSERT_EQ(found.differing, 2U);
    EXPECT_EQ(found.first->coord, Coord{ramp_size / 2});
}

constexpr int64_t side = 1100;

// Rectangles, columns and transposed ones among them. Each holds `drift` times its number, plus the element's index.
std::vector<Array> scattered_records(int32_t drift) {
    std::mt19937 random(1);
    const auto span = [&](int64_t most) {
        const auto extent = static_cast<int64_t>(1 + random() % most);
        return Span{static_cast<int64_t>(random() % (side - extent + 1)), extent};
    };
    std::vector<Array> records;
    for (int32_t i = 0; i < 24; i++) {
        const Span across = span(i % 4 == 0 ? 1 : 400), down = span(400);
        const bool is_transposed = i % 3 == 0;
        const Array stored = NewArray(Type::i32, is_transposed ? Box{down, across} : Box{across, down}).array;
        const Array &record = records.emplace_back(is_transposed ? stored.permuted({1, 0}) : stored);
        for (Coord at = {0, down.min}; at[1] < down.end(); at[1]++) {
            for (at[0] = across.min; at[0] < across.end(); at[0]++) {
                const auto value = static_cast<int32_t>(at[1] * side + at[0]) + drift * i;
                std::memcpy(const_cast<uint8_t *>(record.address(at)), &value, sizeof value);
            }
        }
    }
    return records;
}

TEST(ToolThreads, PasteRecordsInTheirOrder) {
    for (const int32_t drift : {0, 1}) {
        const std::vector<Array> records = scattered_records(drift);
        std::vector<int32_t> expected(side * side);
        std::vector<uint8_t> covered(side * side);
        for (size_t i = 0; i < records.size(); i++) {
            const Box &box = records[i].box;
            for (int64_t start = box[1].min * side + box[0].min; start < box[1].end() * side; start += side) {
                std::iota(&expected[start], &expected[start] + box[0].extent, start + drift * i);
                std::fill_n(&covered[start], box[0].extent, 1);
            }
        }
        Canvas canvas(Type::i32, {{0, side}, {0, side}});
        canvas.paste(records);
        const Values values = canvas.values();
        EXPECT_EQ(std::memcmp(values.array.data, expected.data(), expected.size() * sizeof(int32_t)), 0);
        EXPECT_EQ(std::memcmp(values.mask.value().data, covered.data(), covered.size()), 0);
        EXPECT_EQ(values.computed, static_cast<uint64_t>(std::count(covered.begin(), covered.end(), 1)));
        EXPECT_EQ(canvas.saw_difference(), drift != 0);
    }
}

} // namespace
