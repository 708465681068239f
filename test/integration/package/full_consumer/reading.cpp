// Run where the ramp pipeline has left its dump.

#include <hldump_gtest.h>
#include <hldump_reader.h>

TEST(Installed, ReadsADumpAndComparesItWithAGolden) {
    Halide::Runtime::Buffer<uint16_t> stage = hldump::read("stage.tiff").values;
    EXPECT_EQ(stage(-1, 2, 1), 10206);
    EXPECT_THAT(stage, hldump::MatchesGolden("stage.tiff"));
    stage(0, 0, 0)++;
    EXPECT_THAT(stage, testing::Not(hldump::MatchesGolden("stage.tiff")));
}
