// Schedules drawn from a seed. test_scenarios.py chooses the seeds.

#include <random>
#include <sstream>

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

Algorithm algorithm_for(int seed) {
    return seed % 2 == 0 ? stencils : tuples_and_updates;
}

// The variable holds numbers, separated by spaces.
std::vector<int> seeds_in(const char *variable) {
    const char *setting = std::getenv(variable);
    std::istringstream numbers(setting != nullptr ? setting : "");
    return {std::istream_iterator<int>(numbers), {}};
}

TEST(Seeded, RandomSchedules) {
    for (const int seed : seeds_in("RANDOM_SEEDS")) {
        run_scenario("random_" + std::to_string(seed), algorithm_for(seed),
                     [&](Graph &g) { schedule_randomly(g, seed); });
    }
}

// With other ways of reading, and async stages.
TEST(Seeded, VariedSchedules) {
    const Algorithm algorithms[] = {resampled, upside_down, stencils};
    for (const int seed : seeds_in("VARIED_SEEDS")) {
        run_scenario("varied_" + std::to_string(seed), algorithms[seed % 3], [&](Graph &g) {
            schedule_randomly(g, seed);
            make_some_async(g, seed);
        });
    }
}

// test_scenarios.py links these and runs them.
TEST(Seeded, RandomSchedulesAheadOfTime) {
    const Target target =
        get_jit_target_from_environment().without_feature(Target::JIT).with_feature(Target::NoRuntime);
    for (const int seed : seeds_in("AOT_SEEDS")) {
        const std::string name = "aot_" + std::to_string(seed);
        link_references(name, algorithm_for(seed));
        Graph g = algorithm_for(seed)();
        Pipeline pipeline = plain_pipeline(name, g.stages.back());
        hldump::instrument(pipeline);
        schedule_randomly(g, seed);
        pipeline.compile_to_object(name + ".o", {}, "pipeline", target);
    }
}

} // namespace
} // namespace test
