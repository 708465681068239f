// Random pipelines under random schedules: check raises no false alarm and misses no changed value,
// and why and diff agree with it.
// RANDOM_PIPELINES=200, or a range such as 200-399, tries more of them.
#include "agreement.h"
#include "compare/stats.h"
#include "core/text.h"

namespace test {
namespace {

std::string explained(const tool::CheckResult &result) {
    tool::Text text;
    explain(result, text);
    return text.str();
}

// Over all that `a` has.
bool has_same_values(const tool::Stage &a, const tool::Stage &b) {
    const tool::Values in_a = load(a), in_b = b.recompute ? b.recompute(a.region) : load(b);
    for (uint64_t i = 0; i < tool::count_of(a.region); i++) {
        const tool::Coord coord = tool::coord_at(a.region, i);
        if (in_a.has(coord) && (!in_b.has(coord) || in_a.array.at(coord).bits != in_b.array.at(coord).bits)) {
            return false;
        }
    }
    return true;
}

bool has_same_outputs(const tool::Frame &a, const tool::Frame &b) {
    return std::equal(
        a.stages.rbegin(),
        std::find_if(a.stages.rbegin(), a.stages.rend(), [](const tool::Stage &stage) { return !stage.output; }),
        b.stages.rbegin(), has_same_values);
}

// Past any bound that check would call useful. Without floats there are no bounds, so one bit will do.
uint64_t changed_bits(tool::Scalar value, const tool::Stage &stage, bool is_exact) {
    if (!is_float(value.type)) {
        const bool lowest = is_exact || value.type == tool::Type::boolean;
        return value.bits ^ (lowest ? 1 : uint64_t{1} << (8 * size_of(value.type) - 2));
    }
    const tool::Stats stats = compute_stats(load(stage), 1);
    const double largest = std::max({1.0, -stats.min->to_double(), stats.max->to_double()});
    return round_to_float(value.type, value.to_double() + largest / 4).bits;
}

// Returns its coordinate.
tool::Coord change_one_value(tool::Stage &stage, bool is_exact, std::mt19937 &random) {
    const size_t chosen = random() % stage.record_count;
    const tool::NewArray copy = dense_copy(stage.record(chosen));
    const uint64_t index = random() % tool::count_of(copy.array.box);
    tool::Coord coord = tool::coord_at(copy.array.box, index);
    const uint64_t bits = changed_bits(copy.array.at(coord), stage, is_exact);
    std::memcpy(copy.data + index * size_of(*stage.type), &bits, size_of(*stage.type));
    stage.record = [chosen, copy, record = stage.record](size_t i) { return i == chosen ? copy.array : record(i); };
    return coord;
}

class RandomPipelines : public InScratchDirectory {
protected:
    uint64_t values = 0, verified = 0, changes = 0, named = 0, recomputed = 0, miscompiled = 0;

    void try_seed(int seed) {
        const bool is_exact = random_pipeline({seed}).is_exact;
        const tool::Dump scheduled = capture_recipe({seed, seed});
        const tool::CheckResult result = tool::check(scheduled, {});
        if (!result.findings.empty()) {
            const tool::Dump plain = capture_recipe({seed});
            const tool::CheckResult plain_result = tool::check(plain, {});
            EXPECT_TRUE(plain_result.findings.empty()) << explained(plain_result);
            EXPECT_FALSE(has_same_outputs(plain.frames[0], scheduled.frames[0])) << explained(result);
            std::cout << "Pipeline " << seed << " differs by schedule. " << explained(result);
            miscompiled++;
            return;
        }
        if (!result.verdict.is_sound()) {
            std::cout << "Pipeline " << seed << ": " << explained(result);
        } else {
            std::mt19937 random(seed);
            expect_why_to_find_nothing(scheduled.frames[0], is_exact, random);
        }
        values += result.values;
        verified += result.verified;
        expect_changes_to_be_named(scheduled, is_exact, seed);
        if (is_exact) {
            expect_recomputed_as_stored(scheduled, capture_recipe({seed}).frames[0]);
        }
    }

private:
    void expect_changes_to_be_named(const tool::Dump &sound, bool is_exact, int seed) {
        std::mt19937 random(seed);
        for (size_t i = 0; i < sound.frames[0].stages.size(); i++) {
            tool::Dump dump = sound;
            tool::Stage &stage = dump.frames[0].stages[i];
            if (!stage.has_values() || garbage_excuse(stage) != nullptr) {
                continue;
            }
            const tool::Coord coord = change_one_value(stage, is_exact, random);
            const tool::CheckResult result = tool::check(dump, {});
            const bool is_named = expect_agreement_on_change(sound, dump, stage.name, coord);
            // A float's bound may be too wide to tell, but then the value is not called verified.
            const bool is_undecided =
                result.findings.empty() && result.undecided.count("rounding leaves no useful bound on " +
                                                                  stage.name.substr(0, stage.name.find('.'))) != 0;
            EXPECT_TRUE(is_named || (!is_exact && is_undecided))
                << stage.name << " at " << tool::coord_text(coord) << ": " << explained(result);
            changes++;
            named += is_named;
        }
    }

    void expect_recomputed_as_stored(tool::Dump dump, const tool::Frame &plain) {
        add_recomputed(dump);
        for (const tool::Stage &stage : dump.frames[0].stages) {
            for (const tool::Stage &stored : plain.stages) {
                if (stage.recompute && stored.has_values() && stored.name == stage.name) {
                    EXPECT_TRUE(stage.has_values() && has_same_values(stored, stage)) << stage.name;
                    recomputed++;
                }
            }
        }
    }
};

TEST_F(RandomPipelines, RaiseNoFalseAlarmAndMissNoChange) {
    const auto [first, end] = chosen_pipelines(24);
    for (int seed = first; seed < end; seed++) {
        SCOPED_TRACE("pipeline " + std::to_string(seed));
        try {
            try_seed(seed);
        } catch (const Halide::Error &error) {
            RandomPipeline alone = random_pipeline({seed, seed});
            EXPECT_THROW(alone.output.realize(alone.size), Halide::Error) << "only with hldump: " << error.what();
            miscompiled++;
        }
    }
    std::cout << fmt::format("{} of {} values verified; {} of {} changes named; {} Funcs recomputed; {} miscompiled\n",
                             verified, values, named, changes, recomputed, miscompiled);
    EXPECT_GE(verified, values * 995 / 1000);
    EXPECT_GE(named, changes * 9 / 10);
    EXPECT_GT(recomputed, 0U);
    EXPECT_LE(miscompiled, static_cast<uint64_t>(end - first) / 8);
}

// The scan runs over all of each row, and the last update only over one tile of it.
TEST_F(RandomPipelines, RecordNothingThatAnUpdateLeftHalfDone) {
    const Var x("x"), y("y"), xi("xi");
    const RDom r(1, 15);
    Func means = test::named("means"), out = test::named("out");
    means(x, y) = x + y;
    means(r, y) += means(r - 1, y);
    means(x, y) /= x + 1;
    out(x, y) = means(x, y);
    means.compute_at(out.split(x, x, xi, 4, TailStrategy::GuardWithIf), x);
    tool::Dump dump = capture(out, {16, 2});
    const tool::CheckResult result = tool::check(dump, {});
    EXPECT_TRUE(result.verdict.is_sound() && result.verified == result.values) << explained(result);
    add_recomputed(dump);
    EXPECT_TRUE(has_same_values(dump.frames[0].stages[0], dump.frames[0].stages[1]));
}

TEST(RandomPipeline, HasAPlaceForEachChange) {
    for (int seed = 0; seed < 20; seed++) {
        EXPECT_FALSE(random_pipeline({seed}).planted);
        for (const Change change :
             {Change::constant, Change::offset, Change::operation, Change::input_pixel, Change::update}) {
            const std::optional<Planted> planted = random_pipeline({seed, std::nullopt, change, seed}).planted;
            ASSERT_TRUE(planted) << seed;
            EXPECT_EQ(planted->update.has_value(), change == Change::update);
        }
    }
}

} // namespace
} // namespace test
