// Pipelines and schedules to capture. Values are small whole numbers, so every schedule agrees.

#include <random>

#include "scenario.h"

namespace test {
namespace {

Expr pattern(const Expr &u, const Expr &v) {
    return (u * 7 + v * 13 + u * v) % 31;
}

Graph stencils() {
    Graph g;
    Func a = g.add("a"), b = g.add("b"), s = g.add("s"), out = g.add("out");
    a(x, y) = cast<float>(pattern(x, y));
    b(x, y) = a(x - 1, y - 1) + a(x + 1, y + 1) * 2;
    s(x, y) = b(x, y - 1) - b(x + 1, y + 1);
    out(x, y) = s(x, y) + s(x, y + 1);
    return g;
}

Graph upside_down() {
    Graph g;
    Func b = g.add("b"), s = g.add("s"), out = g.add("out");
    b(x, y) = cast<float>(pattern(x, y));
    s(x, y) = b(x, y - 1) - b(x + 1, y + 1);
    out(x, y) = s(x, -y) + s(x, 1 - y);
    return g;
}

Graph resampled() {
    Graph g;
    Func a = g.add("a"), b = g.add("b"), s = g.add("s"), out = g.add("out");
    a(x, y) = cast<float>(pattern(x, y));
    b(x, y) = a(2 * x, y / 2) + a(2 * x + 1, y / 2 + 1) * 2;
    s(x, y) = b(y, clamp(x, 1, 15)) - b(y + 1, clamp(x - 1, 1, 15));
    out(x, y) = s(x / 2, -y) + s(x / 2 + 1, 1 - y);
    return g;
}

Graph ten_by_ten() {
    Graph g = stencils();
    g.size = {10, 9};
    return g;
}

Graph tuples_and_updates() {
    Graph g;
    Func a = g.add("a"), pair = g.add("pair"), sums = g.add("sums"), s = g.add("s"), out = g.add("out");
    const RDom r(-1, 3);
    a(x, y) = cast<int16_t>(pattern(x, y));
    const Expr sum = a(x, y + 1) + a(x - 1, y);
    pair(x, y) = {cast<uint8_t>(sum), cast<double>(-sum), cast<int64_t>(sum) << 40};
    sums(x, y) = 1.0F;
    sums(x, y) += cast<float>(pair(x + r, y + r)[0] + 3 * pair(x + r, y + r)[1]);
    s(x, y) = sums(x, y - 1) + sums(x + 2, y);
    out(x, y) = {s(x, y), cast<int>(s(x - 1, y + 1))};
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

TEST(Scenario, TilesAndWindows) {
    run_scenario("parallel_tiles", stencils, [](Graph &g) {
        g["out"].tile(x, y, xi, yi, 4, 4).parallel(y);
        g["b"].compute_at(g["out"], x);
    });
    run_scenario("folded", stencils, [](Graph &g) {
        g["a"].store_root().compute_at(g["out"], y);
        g["b"].store_root().compute_at(g["out"], y).fold_storage(y, 5);
        g["s"].store_root().compute_at(g["out"], x);
    });
    // The fold is as tall as the allocation would have been, and only the origin tells them apart.
    run_scenario("folded_to_full_height", stencils, [](Graph &g) {
        g["out"].tile(x, y, xi, yi, 4, 2);
        g["a"].store_at(g["out"], x).compute_at(g["out"], yi).store_in(MemoryType::Stack);
        g["s"].store_at(g["out"], x).compute_at(g["out"], yi).bound_storage(x, 4);
    });
    run_scenario("warm_up", stencils, [](Graph &g) {
        g["s"].compute_at(g["out"], y);
        g["b"].store_root().compute_at(g["s"], Var::outermost());
    });
    run_scenario("async", stencils, [](Graph &g) {
        g["a"].compute_root().async();
        g["b"].store_root().compute_at(g["out"], y).fold_storage(y, 8).async();
    });
    // Halide slides `s` from tile to tile too, and recomputes rows for which `b` is gone.
    for (const Algorithm algorithm : {stencils, upside_down}) {
        run_scenario(algorithm == stencils ? "overshoot" : "overshoot_down", algorithm, [](Graph &g) {
            g["out"].split(y, y, yi, 7, TailStrategy::GuardWithIf);
            g["b"].compute_at(g["out"], y).store_in(MemoryType::Heap);
            g["s"].store_root().compute_at(g["out"], yi);
        });
    }
#if HALIDE_VERSION_MAJOR >= 18
    run_scenario("ring", stencils, [](Graph &g) {
        g["out"].tile(x, y, xi, yi, 8, 4);
        Func b = g["b"];
        b.compute_at(g["out"], x).hoist_storage_root().ring_buffer(3).async().vectorize(x, 4).reorder_storage(y, x);
    });
    run_scenario("ring_of_tuples", tuples_and_updates, [](Graph &g) {
        g["out"].tile(x, y, xi, yi, 8, 4);
        g["pair"].compute_at(g["out"], x).hoist_storage(g["out"], y).ring_buffer(2);
        g["pair"].align_storage(x, 8).vectorize(x, 4, TailStrategy::GuardWithIf);
    });
#endif
    run_scenario("in_registers", stencils, [](Graph &g) {
        g["out"].tile(x, y, xi, yi, 4, 2);
        g["s"].compute_at(g["out"], x).store_in(MemoryType::Register);
    });
}

TEST(Scenario, Overhangs) {
    run_scenario("round_up", ten_by_ten, [](Graph &g) {
        g["a"].compute_root().store_in(MemoryType::Heap);
        g["s"].compute_root().tile(x, y, xi, yi, 8, 8, TailStrategy::RoundUp);
        g["b"].compute_at(g["s"], x);
    });
    run_scenario("round_up_inside_tiles", stencils, [](Graph &g) {
        g["out"].tile(x, y, xi, yi, 10, 9);
        g["a"].compute_at(g["out"], x).store_in(MemoryType::Heap);
        g["s"].compute_at(g["out"], x).tile(x, y, xi, yi, 8, 8, TailStrategy::RoundUp);
        g["b"].compute_at(g["s"], x);
    });
    const std::pair<std::string, TailStrategy> tails[] = {
        {"shift_inwards", TailStrategy::ShiftInwards},
        {"predicate", TailStrategy::Predicate},
        {"predicate_loads", TailStrategy::PredicateLoads},
        {"predicate_stores", TailStrategy::PredicateStores},
#if HALIDE_VERSION_MAJOR >= 17
        {"round_up_and_blend", TailStrategy::RoundUpAndBlend},
        {"shift_inwards_and_blend", TailStrategy::ShiftInwardsAndBlend},
#endif
    };
    for (const auto &tail : tails) {
        run_scenario(tail.first, ten_by_ten, [&](Graph &g) {
            g["a"].compute_root().store_in(MemoryType::Heap);
            g["s"].compute_root().split(x, x, xi, 16, tail.second).vectorize(xi);
            g["b"].compute_at(g["s"], x);
        });
    }
}

TEST(Scenario, SpecializationsWrappersAndCaches) {
    Param<bool> tiled;
    for (const bool value : {false, true}) {
        tiled.set(value);
        run_scenario("specialized_" + std::to_string(int(value)), stencils, [&](Graph &g) {
            g["out"].specialize(tiled).split(y, y, yi, 6);
            g["s"].store_root().compute_at(g["out"], y).specialize(tiled).vectorize(x, 4);
            g["b"].compute_root().bound(x, -8, 64);
        });
        run_scenario("specialized_folds_" + std::to_string(int(value)), stencils, [&](Graph &g) {
            g["out"].tile(x, y, xi, yi, 16, 13).specialize(tiled).reorder(yi, xi);
            g["s"].store_at(g["out"], x).compute_at(g["out"], yi);
        });
    }
    run_scenario("wrapper", stencils, [](Graph &g) { g["b"].in(g["s"]).compute_at(g["out"], y); });
    run_scenario(
        "memoized", stencils, [](Graph &g) { g["b"].compute_root().memoize(); }, 2);
#if HALIDE_VERSION_MAJOR >= 17
    run_scenario("hoisted", stencils, [](Graph &g) {
        g["out"].tile(x, y, xi, yi, 8, 8, TailStrategy::GuardWithIf);
        g["b"].compute_at(g["out"], x).hoist_storage_root();
    });
#endif
}

Graph siblings() {
    Graph g;
    Func a = g.add("a"), left = g.add("left"), right = g.add("right"), out = g.add("out");
    a(x, y) = pattern(x, y);
    left(x, y) = a(x - 1, y);
    right(x, y) = a(x + 1, y) * 2;
    out(x, y) = left(x, y - 2) + right(x + 3, y);
    return g;
}

TEST(Scenario, ComputeWith) {
    run_scenario("compute_with", siblings, [](Graph &g) {
        g["left"].compute_root();
        g["right"].compute_root().compute_with(g["left"], y);
        g["a"].compute_at(g["left"], y);
    });
}

Graph every_type() {
    Graph g;
    g.size = {9, 4};
    Expr total = 0;
    for (const Type &type : {Bool(), UInt(8), UInt(16), UInt(32), UInt(64), Int(8), Int(16), Int(32), Int(64),
                             Float(16), BFloat(16), Float(32), Float(64)}) {
        std::ostringstream name;
        name << "of_" << type;
        Func f = g.add(name.str());
        f(x, y) = type.is_bool() ? pattern(x, y) > 9 : cast(type, cast<float>(pattern(x, y)));
        total += cast<int>(cast<float>(f(x - 1, y)));
    }
    Func scalar = g.add("scalar"), deep = g.add("deep");
    scalar() = 3;
    deep(x, y, c, xi, yi) = pattern(x, y) + c * 100 + xi * 1000 + yi * 10000;
    g.add("out")(x, y) = total + scalar() + deep(x, y, x % 2, y % 3, -1);
    return g;
}

TEST(Scenario, TypesAndRanks) {
    run_scenario("every_type", every_type, [](Graph &g) {
        for (size_t i = 0; i + 1 < g.stages.size(); i++) {
            g.stages[i].compute_at(i < 13 ? LoopLevel(g["out"], y) : LoopLevel::root());
        }
    });
}

Graph histogram() {
    Graph g;
    g.size = {20};
    Func a = g.add("a"), counts = g.add("counts"), running = g.add("running"), out = g.add("out");
    const RDom r(0, 12, 0, 9), bin(1, 31);
    a(x, y) = pattern(x, y);
    counts(x) = 0;
    counts(clamp(a(r.x, r.y), 0, 31)) += 1;
    running(x) = counts(x);
    running(bin) += running(bin - 1);
    out(x) = running(clamp(2 * a(x, 0), 0, 31));
    out(x) += a(x, 8);
    return g;
}

TEST(Scenario, ScattersAndScans) {
    run_scenario("histogram", histogram, [](Graph &g) {
        for (Func &stage : g.stages) {
            stage.compute_root();
        }
    });
}

// Negates, and moves `shift` columns and `rows(0)` rows.
extern "C" int negate_values(halide_buffer_t *in, int shift, halide_buffer_t *rows, halide_buffer_t *out) {
    const int down = Runtime::Buffer<int>(*rows)(0);
    if (in->is_bounds_query()) {
        std::copy_n(out->dim, 2, in->dim);
        in->dim[0].min += shift;
        in->dim[1].min += down;
        return 0;
    }
    Runtime::Buffer<float> from(*in), to(*out);
    // In an overhang, Halide can pass a larger output than it asked about.
    to.for_each_element([&](int u, int v) {
        if (from.contains(u + shift, v + down)) {
            to(u, v) = -from(u + shift, v + down);
        }
    });
    return 0;
}

template<bool ReadsAround>
Graph with_extern() {
    Graph g;
    Func a = g.add("a"), b = g.add("b"), negated = g.add("negated"), s = g.add("s"), out = g.add("out");
    const Param<int> shift(2);
    Buffer<int> rows(1);
    rows(0) = -1;
    a(x, y) = cast<float>(pattern(x, y));
    b(x, y) = a(x + 1, y);
    b.compute_root();
    negated.define_extern("negate_values", {b, Expr(shift), rows}, Float(32), {x, y});
    s(x, y) = negated(x - 1, y) + negated(x, y + 1) + (ReadsAround ? a(x + 3, y) : Expr(0));
    out(x, y) = s(x, y);
    return g;
}

TEST(Scenario, ExternStage) {
    run_scenario("extern", with_extern<false>, [](Graph &g) { g["negated"].compute_at(g["out"], y); });
    // `s` gives `a` an overhang, and only the extern stage can say that it needs none of that.
    run_scenario("extern_in_overhang", with_extern<true>, [](Graph &g) {
        g["a"].compute_at(g["s"], x).store_in(MemoryType::Heap);
        g["s"].compute_root().tile(x, y, xi, yi, 8, 8, TailStrategy::RoundUp);
        g["negated"].compute_at(g["s"], x);
        g["b"].compute_at(g["s"], x);
    });
    for (const bool at_root : {false, true}) {
        run_scenario(at_root ? "overhang_before_root_extern" : "overhang_before_extern", with_extern<false>,
                     [&](Graph &g) {
                         const LoopLevel level = at_root ? LoopLevel::root() : LoopLevel(g["out"], y);
                         g["negated"].compute_at(level);
                         g["b"].compute_at(level).split(x, x, xi, 8, TailStrategy::RoundUp);
                         g["a"].compute_at(g["b"], x);
                     });
    }
}

TEST(Scenario, StagesThatCannotBeCaptured) {
    run_scenario("obstacles", stencils, [](Graph &g) {
        g["out"].split(x, x, xi, 4).vectorize(xi);
        g["s"].compute_at(g["out"], xi);
        g["a"].compute_root();
    });
}

TEST(Scenario, Autoscheduled) {
    for (const std::string name : {"Mullapudi2016", "Li2018"}) {
        load_plugin(name == "Li2018" ? LI2018 : MULLAPUDI2016);
        Graph g = stencils();
        write_references(stencils, name);
        g["out"].set_estimates({{0, g.size[0]}, {0, g.size[1]}});
        Pipeline pipeline(g["out"]);
        hldump::instrument(pipeline);
#if HALIDE_VERSION_MAJOR >= 15
        pipeline.apply_autoscheduler(get_jit_target_from_environment(), {name});
#else
        pipeline.auto_schedule(name, get_jit_target_from_environment());
#endif
        const Capturing capturing(name + ".tar");
        pipeline.realize(g.size);
    }
}

} // namespace
} // namespace test
