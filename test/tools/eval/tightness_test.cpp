// "Verified" is tight: right floats are verified, and one that is off by 0.1% of the typical value is not.
#include <gmock/gmock.h>

#include "agreement.h"
#include "support/random_floats.h"

namespace test {
namespace {

using testing::ElementsAre;

void expect_mismatch_only_at(const tool::Dump &dump, const std::string &stage, const tool::Coord &coord) {
    const tool::CheckResult result = tool::check(dump, {});
    ASSERT_THAT(findings_of(dump), testing::SizeIs(1)) << report_of(dump);
    const tool::Finding &found = result.findings[0];
    EXPECT_EQ(found.kind, tool::FindingKind::mismatch);
    EXPECT_EQ(found.stage->name, stage);
    EXPECT_EQ(found.coord, coord);
    EXPECT_EQ(result.verified + 1, result.values) << report_of(dump);
    EXPECT_EQ(why(dump.frames[0], nullptr, {stage, coord, std::nullopt}).origin.finding, tool::FindingKind::mismatch);
}

void expect_unverified(const tool::Dump &dump) {
    const tool::CheckResult result = tool::check(dump, {});
    EXPECT_TRUE(result.verified < result.values && !result.verdict.is_sound()) << report_of(dump);
}

// With two poles, which make a carried bound useless after a few dozen samples.
Func resonator(const Buffer<float> &in, bool is_backward, const RDom &r) {
    Func filtered = named("filtered");
    const Expr at = is_backward ? in.width() - 1 - r : Expr(r);
    const int back = is_backward ? 1 : -1;
    filtered(x) = in(x);
    filtered(at) += 1.561F * filtered(at + back) - 0.6414F * filtered(at + 2 * back);
    return filtered;
}

using Tightness = InScratchDirectory;

TEST_F(Tightness, AScanIsBlamedAtTheSampleThatIsWrong) {
    const Buffer<float> in = normal_noise({1000});
    for (const bool is_backward : {false, true}) {
        const tool::Dump dump = capture(resonator(in, is_backward, RDom(2, 998)), {1000});
        expect_all_verified(dump);
        expect_mismatch_only_at(nudged(dump, "filtered", {700}), "filtered", {700});
        expect_mismatch_only_at(changed(dump, "filtered", {700}, [](double) { return 1e30; }), "filtered", {700});
    }
}

// Vector lanes race in the same way on every run.
TEST_F(Tightness, ARacingScanIsBlamedWhereItFirstReadsTooEarly) {
    const Buffer<float> in = normal_noise({1002});
    const RDom r(2, 1000);
    const RVar outer("outer"), inner("inner");
    Func filtered = resonator(in, false, r);
    filtered.update().allow_race_conditions().split(r, outer, inner, 250).vectorize(outer);
    const tool::Dump dump = capture(filtered, {1002});
    EXPECT_THAT(findings_of(dump), ElementsAre("mismatch filtered.update(0) (252)"));
    // Three lanes each read too early in their first two steps.
    EXPECT_EQ(tool::check(dump, {}).verified, 1002 - 6) << report_of(dump);
}

TEST_F(Tightness, AScanOfIntegersIsBlamedInItsOwnOrder) {
    const Buffer<int> in = buffer_of("in", std::vector<int>(64, 3));
    const RDom r(1, 56);
    const RVar outer("outer"), inner("inner");
    Func total = named("total");
    total(x) = in(x);
    total(63 - r) += total(64 - r);
    total.update().allow_race_conditions().split(r, outer, inner, 28).vectorize(outer);
    const tool::Dump dump = capture(total, {64});
    EXPECT_THAT(findings_of(dump), ElementsAre("mismatch total.update(0) (34)"));
    EXPECT_THAT(report_of(dump), testing::HasSubstr("stored 6, but the definition gives 90"));
}

TEST_F(Tightness, AFilterWithALoopOverItsTapsIsTakenStepByStep) {
    const Buffer<float> in = normal_noise({500}), taps = buffer_of<float>("taps", {1.561F, -0.6414F});
    const RDom r(0, 2, 2, 498);
    Func filtered = named("filtered");
    filtered(x) = in(x);
    filtered(r.y) += taps(r.x) * filtered(r.y - 1 - r.x);
    const tool::Dump dump = capture(filtered, {500});
    expect_all_verified(dump);
    expect_mismatch_only_at(nudged(dump, "filtered", {300}), "filtered", {300});
}

// The forward pass is overwritten, so none of its steps is stored.
TEST_F(Tightness, AFilterThatRunsBothWays) {
    const Buffer<float> in = normal_noise({500});
    const RDom r(2, 498);
    Func filtered = resonator(in, false, r);
    filtered(499 - r) += 1.561F * filtered(500 - r) - 0.6414F * filtered(501 - r);
    const tool::Dump dump = capture(filtered, {500});
    expect_all_verified(dump);
    expect_unverified(nudged(dump, "filtered", {300}));
}

TEST_F(Tightness, LongSums) {
    const Buffer<float> rows = normal_noise({4096, 32}), weights = normal_noise({4096}, "weights", 2);
    for (const bool is_vectorized : {false, true}) {
        const RDom r(0, 4096);
        Func dot = named("dot");
        dot(x) += rows(r, x) * weights(r);
        if (is_vectorized) {
            dot.update().atomic().vectorize(r, 8);
        }
        const tool::Dump dump = capture(dot, {32});
        expect_all_verified(dump);
        EXPECT_EQ(verdict_of(dump, "dot").looseness, 0);
        for (int row = 0; row < 32; row++) {
            expect_unverified(nudged(dump, "dot", {row}));
        }
    }
    const Buffer<float> in = normal_noise({65536});
    const RDom r(in);
    Func total = named("total");
    total() += in(r);
    expect_all_verified(capture(total, std::vector<int>()));
    total.update().allow_race_conditions().vectorize(r, 8);
    expect_unverified(capture(total, std::vector<int>()));
}

TEST_F(Tightness, Resampling) {
    const Func edge = BoundaryConditions::repeat_edge(normal_noise({2000}));
    Param<float> scale("scale");
    const Expr source = (x + 0.5F) * scale - 0.5F, left = cast<int>(floor(source));
    Func out = named("out");
    out(x) = lerp(edge(left), edge(left + 1), source - left);
    out.vectorize(x, 8);
    scale.set(0.5F);
    const tool::Dump exact = capture(out, {4000});
    expect_all_verified(exact);
    expect_mismatch_only_at(nudged(exact, "out", {3990}), "out", {3990});
    scale.set(0.3F);
    const tool::Dump rounded = capture(out, {4000});
    expect_all_verified(rounded);
    for (int at = 3970; at < 4000; at++) {
        expect_unverified(nudged(rounded, "out", {at}));
    }
}

Func layer_norm(const Buffer<float> &in, bool is_one_pass) {
    const RDom r(0, in.width());
    Func mean = named("mean"), variance = named("variance"), out = named("out");
    mean(y) = sum(in(r, y)) / in.width();
    variance(y) = is_one_pass ? sum(in(r, y) * in(r, y)) / in.width() - mean(y) * mean(y)
                              : sum((in(r, y) - mean(y)) * (in(r, y) - mean(y))) / in.width();
    out(x, y) = (in(x, y) - mean(y)) / sqrt(variance(y) + 1e-5F);
    return out;
}

TEST_F(Tightness, ALayerNormThatDividesByOneLess) {
    const tool::Dump dump = capture(layer_norm(normal_noise({768, 2}), false), {768, 2});
    expect_all_verified(dump);
    expect_unverified(changed(dump, "out", {}, [](double value) { return value * std::sqrt(767.0 / 768); }));
}

TEST_F(Tightness, AnIllConditionedStageSaysHowLooseItIs) {
    Buffer<float> in = normal_noise({768, 2});
    in.for_each_value([](float &value) { value += 100; });
    const tool::Dump dump = capture(layer_norm(in, true), {768, 2});
#if HALIDE_VERSION_MAJOR > 14
    expect_all_verified(dump);
#else
    // That LLVM splits these sums over vector lanes. No variant adds in that order, so they stay undecided.
    EXPECT_TRUE(tool::check(dump, {}).findings.empty());
#endif
    EXPECT_GT(verdict_of(dump, "out").looseness, 0.0005);
    const tool::Dump zeros = changed(dump, "out", {}, [](double) { return 0; });
    expect_unverified(zeros);
    EXPECT_EQ(verdict_of(zeros, "out").verified, 0);
}

TEST_F(Tightness, TermsThatHalideAddsInAnotherOrder) {
    Buffer<float> corners = normal_noise({300, 20});
    corners.for_each_element(
        [&](int column, int row) { corners(column, row) += 100'000.0F + static_cast<float>(column); });
    Func box = named("box");
    box(x, y) = corners(x + 5, y + 5) - corners(x, y + 5) - corners(x + 5, y) + corners(x, y);
    const tool::Dump dump = capture(box.vectorize(x, 8), {288, 15});
    expect_all_verified(dump);
    expect_unverified(nudged(dump, "box", {100, 7}));
}

TEST_F(Tightness, TermsThatCancelAltogether) {
    const Buffer<float> grey = normal_noise({500});
    Func chroma = named("chroma");
    chroma(x) = -0.168736F * grey(x) - 0.331264F * grey(x) + 0.5F * grey(x);
    const tool::Dump dump = capture(chroma, {500});
    expect_all_verified(dump);
    expect_mismatch_only_at(changed(dump, "chroma", {7}, [](double) { return 1e-5; }), "chroma", {7});
}

// The bound is too wide to tell, but the evaluation as written gives what was stored.
TEST_F(Tightness, ASumOfHalvesThatOverflows) {
    const Buffer<float16_t> in = buffer_of("in", std::vector(1024, float16_t(10.5)));
    const RDom r(in);
    Func squares = named("squares"), out = named("out");
    squares() = cast<float16_t>(0);
    squares() += in(r)*in(r);
    out(x) = cast<float>(in(x)) / max(cast<float>(squares()), 1);
    EXPECT_THAT(findings_of(capture(out, {4})), ElementsAre("inf squares.update(0) ()"));
}

TEST_F(Tightness, TheAdviceNamesWhatCanBeStored) {
    const Buffer<float> in = normal_noise({4096, 2});
    const RDom r(0, 4096);
    Func scaled = named("scaled"), dot = named("dot");
    scaled(x, y) = in(x, y) * 0.3F;
    dot(x) += scaled(r, x);
    EXPECT_THAT(report_of(nudged(capture(dot, {2}), "dot", {0})), testing::HasSubstr("store what it inlines (scaled)"));
    scaled.compute_root();
    EXPECT_THAT(report_of(nudged(capture(dot, {2}), "dot", {0})), testing::HasSubstr("compute dot in a wider type"));
}

TEST_F(Tightness, AnEstimateIsVerifiedAsFarAsItIsDefined) {
    const Buffer<float> in = normal_noise({500});
    Func out = named("out");
    out(x) = fast_inverse(abs(in(x)) + 1) * fast_inverse_sqrt(abs(in(x)) + 2);
    const tool::Dump dump = capture(out, {500});
    expect_all_verified(dump);
    EXPECT_GT(verdict_of(dump, "out").looseness, 0.0005);
    expect_mismatch_only_at(changed(dump, "out", {7}, [](double value) { return value * 1.003; }), "out", {7});
}

TEST_F(Tightness, AnRDomWhoseExtentIsAFloat) {
    const Func edge = BoundaryConditions::repeat_edge(normal_noise({100}));
    Param<float> scale("scale"), width("width");
    const RDom r(0, cast<int>(ceil(2 / scale)), "r");
    Func weight = named("weight"), out = named("out");
    weight(x) = sqrt(width - x);
    out(x) += weight(r) * edge(x + r);
    width.set(9);
    for (const float factor : {0.5F, 0.4F, 1.0F / 3}) {
        scale.set(factor);
        const tool::Dump dump = capture(out, {50});
        expect_all_verified(dump);
        expect_unverified(nudged(dump, "out", {20}));
    }
    scale.set(0.5F);
    width.set(2.5F);
    EXPECT_THAT(findings_of(capture(out, {50})), ElementsAre("nan weight (3)"));
}

TEST_F(Tightness, ConstantsThatFoldToASubnormal) {
    const Buffer<float16_t> in = buffer_of("in", std::vector{float16_t(100.0), float16_t(30000.0)});
    Func out = named("out");
    out(x) = in(x) / 1000 / 1000;
    const tool::Dump dump = capture(out, {2});
    expect_all_verified(dump);
    expect_mismatch_only_at(changed(dump, "out", {1}, [](double value) { return value * 1.2; }), "out", {1});
}

// RANDOM_PIPELINES=200, or a range such as 200-399, tries more of them.
TEST_F(Tightness, RandomReductionsAndScans) {
    const auto [first, end] = chosen_pipelines(12);
    uint64_t values = 0, verified = 0, changes = 0;
    for (int seed = first; seed < end; seed++) {
        SCOPED_TRACE("pipeline " + std::to_string(seed));
        const RandomFloats pipeline = random_floats(seed);
        const tool::Dump dump = capture(pipeline.output, pipeline.size);
        const tool::CheckResult result = tool::check(dump, {});
        EXPECT_TRUE(result.findings.empty() && result.verified >= result.values * 999 / 1000) << report_of(dump);
        values += result.values;
        verified += result.verified;
        std::mt19937 random(seed);
        if (result.verdict.is_sound()) {
            expect_why_to_find_nothing(dump.frames[0], false, random);
        }
        for (const tool::Stage &stage : dump.frames[0].stages) {
            for (int i = 0; stage.has_values() && i < 3; i++, changes++) {
                const tool::Box box = stage.record(random() % stage.record_count).box;
                const tool::Coord coord = tool::coord_at(box, random() % tool::count_of(box));
                const tool::Dump spoiled = nudged(dump, stage.name, coord, i % 2 == 0 ? 1 : -1);
                // The value that was changed may be one that was undecided already.
                const eval::Verdict before = verdict_of(dump, stage.name);
                EXPECT_LT(verdict_of(spoiled, stage.name).verified, before.verified + (before.undecided > 0 ? 1 : 0))
                    << stage.name << " at " << tool::coord_text(coord);
                EXPECT_FALSE(tool::check(spoiled, {}).verdict.is_sound());
                expect_agreement_on_change(dump, spoiled, stage.name, coord);
            }
        }
    }
    std::cout << fmt::format("{} of {} values verified; {} changes\n", verified, values, changes);
}

} // namespace
} // namespace test
