// Schedules drawn from a seed.

#include <random>

#include "algorithms.h"

namespace test {
namespace {

Graph resampled() {
    Graph g;
    Func a = g.add("a"), b = g.add("b"), s = g.add("s"), out = g.add("out");
    a(x, y) = cast<float>(pattern(x, y));
    b(x, y) = a(2 * x, y / 2) + a(2 * x + 1, y / 2 + 1) * 2;
    s(x, y) = b(y, clamp(x, 1, 15)) - b(y + 1, clamp(x - 1, 1, 15));
    out(x, y) = s(x / 2, -y) + s(x / 2 + 1, 1 - y);
    return g;
}

void schedule_randomly(Graph &g, int seed) {
    std::mt19937 random(seed);
    const auto one_in = [&](unsigned chances) { return random() % chances == 0; };
    const auto tail = [&](bool is_output) {
        const TailStrategy tails[] = {TailStrategy::GuardWithIf, TailStrategy::ShiftInwards, TailStrategy::RoundUp};
        return tails[random() % (is_output ? 2 : 3)];
    };
    // The loops around the last stage scheduled, outermost first, and how many storage must be inside.
    std::vector<LoopLevel> loops = {LoopLevel::root()};
    size_t outermost_store = 0;
    for (auto stage = g.stages.rbegin(); stage != g.stages.rend(); ++stage) {
        Func f = *stage;
        const bool is_output = stage == g.stages.rbegin();
        if (!is_output) {
            if (!f.has_update_definition() && one_in(6)) {
                continue;
            }
            const size_t compute = random() % loops.size();
            outermost_store = std::min(outermost_store, compute);
            const size_t store = one_in(3) ? compute : outermost_store + random() % (compute - outermost_store + 1);
            f.compute_at(loops[compute]).store_at(loops[store]);
            loops.resize(compute + 1);
            if (one_in(4)) {
                f.reorder_storage(y, x);
            }
            if (one_in(4)) {
                f.align_storage(x, 8);
            }
            if (one_in(5) && store > 0) {
                f.store_in(MemoryType::Stack);
            }
        }
        if (f.has_update_definition()) {
            f.vectorize(x, 4, TailStrategy::RoundUp).update().vectorize(x, 4, TailStrategy::GuardWithIf);
            loops.emplace_back(f, y);
        } else if (is_output || one_in(2)) {
            const int width = 4 << random() % 2, height = 2 + int(random() % 7);
            f.tile(x, y, xi, yi, width, height, tail(is_output));
            if (one_in(2)) {
                f.vectorize(xi);
            }
            if (loops.size() == 1 && one_in(2)) {
                f.parallel(y);
                outermost_store = 1;
            }
            loops.insert(loops.end(), {LoopLevel(f, y), LoopLevel(f, x), LoopLevel(f, yi)});
        } else {
            loops.insert(loops.end(), {LoopLevel(f, y), LoopLevel(f, x)});
        }
    }
}

void make_some_async(Graph &g, int seed) {
    std::mt19937 random(~seed);
    for (size_t i = 0; i + 1 < g.stages.size(); i++) {
        LoopLevel computed = LoopLevel::inlined();
        computed.set(g.stages[i].function().schedule().compute_level());
        if (!computed.lock().is_inlined() && random() % 6 == 0) {
            g.stages[i].async();
        }
    }
}

Outcome try_seed(int seed) {
    return try_scenario("random_" + std::to_string(seed), seed % 2 == 0 ? stencils : tuples_and_updates,
                        [&](Graph &g) { schedule_randomly(g, seed); });
}

// With other ways of reading, and async stages.
Outcome try_varied_seed(int seed) {
    const Algorithm algorithms[] = {resampled, upside_down, stencils};
    return try_scenario("varied_" + std::to_string(seed), algorithms[seed % 3], [&](Graph &g) {
        schedule_randomly(g, seed);
        make_some_async(g, seed);
    });
}

// RANDOM_SCHEDULES is a count, or a range such as 100-199.
void try_seeds(Outcome (*try_one)(int), int usual_count) {
    const char *setting = std::getenv("RANDOM_SCHEDULES");
    const std::string wanted = setting != nullptr ? setting : std::to_string(usual_count);
    const size_t dash = wanted.find('-');
    const int first = dash == std::string::npos ? 0 : std::stoi(wanted);
    const int last = dash == std::string::npos ? std::stoi(wanted) - 1 : std::stoi(wanted.substr(dash + 1));
    std::map<Outcome, std::vector<int>> seeds;
    for (int seed = first; seed <= last; seed++) {
        seeds[try_one(seed)].push_back(seed);
    }
    std::cout << "Wrong in Halide itself: " << testing::PrintToString(seeds[Outcome::WrongInHalide])
              << "\nThe same sizes, but not all in the same place: "
              << testing::PrintToString(seeds[Outcome::OtherUseOfHeap]) << "\n";
    if (setting == nullptr) {
        EXPECT_GE(seeds[Outcome::Same].size() * 4, size_t(usual_count) * 3);
    }
    EXPECT_FALSE(seeds[Outcome::Same].empty());
}

TEST(Scenario, RandomSchedules) {
    try_seeds(try_seed, 12);
}

TEST(Scenario, VariedSchedules) {
    try_seeds(try_varied_seed, 6);
}

#if HALIDE_VERSION_MAJOR >= 18
// Seeds chosen for what a recent Halide makes of them.
TEST(Scenario, HardSchedules) {
    // Trimming a loop makes a tile's size constant.
    for (const int seed : {120, 144, 1871}) {
        EXPECT_EQ(try_seed(seed), Outcome::Same) << seed;
    }
    // Simplifying twice would make a size constant that is not so in the plain pipeline.
    EXPECT_EQ(try_seed(252), Outcome::Same);
    // A stage slides inside a production that has an overhang or is warming up.
    for (const int seed : {442, 446, 681, 711, 739, 760, 807}) {
        EXPECT_EQ(try_seed(seed), Outcome::Same) << seed;
    }
    // An async stage is in a loop that warms up a window.
    EXPECT_EQ(try_varied_seed(459), Outcome::Same);
}
#endif

// test_scenarios.py links these and runs them.
TEST(Scenario, RandomSchedulesAheadOfTime) {
    std::filesystem::create_directory("aot");
    const Target target =
        get_jit_target_from_environment().without_feature(Target::JIT).with_feature(Target::NoRuntime);
    for (const int seed : {2, 3, 4, 5, 6, 25}) {
        Graph g = seed % 2 == 0 ? stencils() : tuples_and_updates();
        hldump::instrument(g.stages.back());
        schedule_randomly(g, seed);
        g.stages.back().compile_to_object("aot/random_" + std::to_string(seed) + ".o", {}, "pipeline", target);
    }
}

} // namespace
} // namespace test
