// The tool's work on several threads, for ThreadSanitizer to watch.
#include <numeric>

#include <gtest/gtest.h>

#include "analysis/compare.h"
#include "analysis/stats.h"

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

} // namespace
