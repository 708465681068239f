// Random pipelines under two random schedules: diff names a planted change, and otherwise only rounding.
// RANDOM_PIPELINES tries more of them.
#include "agreement.h"
#include "hldump_gtest.h"

namespace test {
namespace {

// The pairing of a pipeline whose Funcs have no names, and other numbers in each run.
struct Anonymous {
    tool::Dump dump;
    std::map<std::string, std::string> names;

    Anonymous(tool::Dump original, int seed) : dump(std::move(original)) {
        tool::Frame &frame = dump.frames[0];
        auto text = std::make_shared<std::string>(frame.algorithm->json());
        const ir::Algorithm algorithm = ir::parse_algorithm(*text);
        std::vector<int> numbers(algorithm.funcs.size());
        std::iota(numbers.begin(), numbers.end(), 1000);
        std::shuffle(numbers.begin(), numbers.end(), std::mt19937(seed));
        for (const ir::Func &func : algorithm.funcs) {
            const std::string name =
                fmt::format("f{}{}", numbers[names.size()], tool::is_intermediate(func) ? "_intm" : "");
            names[func.name] = name;
            for (size_t at = 0; (at = text->find('"' + func.name + '"', at)) != std::string::npos;) {
                text->replace(++at, func.name.size(), name);
            }
        }
        for (tool::Stage &stage : frame.stages) {
            const std::string &func = algorithm.funcs[algorithm.find_stage(stage.name).value().func].name;
            stage.name = names[func] + stage.name.substr(func.size());
        }
        frame.algorithm = std::make_shared<tool::AlgorithmText>("", [text] { return std::string_view(*text); });
    }
};

struct Compared {
    tool::Dump a, b;
    tool::DiffResult result;
    std::string text;

    Compared(tool::Dump first, tool::Dump second) : a(std::move(first)), b(std::move(second)) {
        result = diff(a, b, pair_dumps(a, b, {}), {{}, false, {}, true});
        tool::Text explanation;
        explain(result, explanation);
        text = explanation.str();
    }

    bool has_cause(tool::CauseKind kind) const {
        return result.cause && result.cause->kind == kind;
    }
};

std::string func_of(const std::string &stage) {
    return stage.substr(0, stage.find('.'));
}

// By the stored bits alone, of two runs under one schedule.
bool stores_other_values(const tool::Frame &a, const tool::Frame &b) {
    for (const tool::Stage &stage : a.stages) {
        for (const tool::Stage &other : b.stages) {
            if (stage.name == other.name && stage.has_values() && other.has_values() &&
                garbage_excuse(stage) == nullptr && tool::compare(load(stage), load(other), {}).differing != 0) {
                return true;
            }
        }
    }
    return false;
}

// One schedule, another, and that one with a change.
std::array<Recipe, 3> recipes_for(int seed) {
    constexpr int kinds_of_change = 5, other_schedules = 1000;
    return {{{seed, seed},
             {seed, seed + other_schedules},
             {seed, seed + other_schedules, static_cast<Change>(seed % kinds_of_change), seed}}};
}

class Causes : public InScratchDirectory {
protected:
    int reached = 0, named = 0, named_anonymously = 0, traced = 0, passed = 0, undecided = 0, miscompiled = 0;

    void try_seed(int seed) {
        const auto [first, other, changed] = recipes_for(seed);
        const tool::Dump a = capture_recipe(first), b = capture_recipe(other), wrong = capture_recipe(changed);
        const auto is_sound = [&](const tool::Dump &dump) {
            const tool::CheckResult result = tool::check(dump, {});
            if (!result.findings.empty()) {
                std::cout << "Pipeline " << seed << (&dump == &wrong ? ", changed: " : ": ") << headline(result)
                          << std::endl;
            }
            return result.findings.empty();
        };
        if (!is_sound(a) || !is_sound(b) || !is_sound(wrong)) {
            const Compared unchanged(a, b);
            EXPECT_FALSE(unchanged.has_cause(tool::CauseKind::input) ||
                         unchanged.has_cause(tool::CauseKind::definition))
                << unchanged.text;
            miscompiled++;
            return;
        }
        const bool is_exact = random_pipeline({seed}).is_exact;
        expect_only_rounding({a, b}, is_exact);
        expect_only_rounding({Anonymous(a, seed).dump, Anonymous(b, seed + 1).dump}, is_exact);
        if (stores_other_values(b.frames[0], wrong.frames[0])) {
            reached++;
            expect_to_be_named(a, wrong, random_pipeline(changed).planted.value(), seed);
        }
    }

private:
    void expect_only_rounding(const Compared &runs, bool is_exact) {
        const bool is_undecided = !runs.result.cause && !runs.result.undecided.empty();
        EXPECT_TRUE(is_exact ? runs.result.verdict.is_sound() && !runs.result.first
                             : runs.result.verdict.is_sound() != is_undecided)
            << runs.text;
        passed += runs.result.verdict.is_sound();
        undecided += is_undecided;
    }

    static bool names(const Compared &runs, const Planted &planted, const std::string &name) {
        const bool is_input = !planted.coord.empty();
        const std::optional<tool::DiffCause> &cause = runs.result.cause;
        return runs.has_cause(is_input ? tool::CauseKind::input : tool::CauseKind::definition) &&
               !runs.result.verdict.is_sound() && func_of(cause->stage) == name && cause->update == planted.update &&
               (!is_input || cause->coord == planted.coord);
    }

    void expect_to_be_named(const tool::Dump &a, const tool::Dump &wrong, const Planted &planted, int seed) {
        const Compared runs(a, wrong);
        EXPECT_TRUE(names(runs, planted, planted.stage)) << planted.stage << ": " << runs.text;
        named += names(runs, planted, planted.stage);

        Anonymous first(a, seed);
        const Compared anonymous(first.dump, Anonymous(wrong, seed + 1).dump);
        const std::string name = planted.coord.empty() ? first.names[planted.stage] : planted.stage;
        EXPECT_TRUE(names(anonymous, planted, name)) << name << ": " << anonymous.text;
        named_anonymously += names(anonymous, planted, name);

        const tool::WhyResult path = ask_why(a, wrong, {}, {});
        const bool arrives = !path.path.empty() && func_of(path.path.back().stage) == planted.stage;
        EXPECT_TRUE(arrives) << planted.stage << ": " << story_of(path);
        traced += arrives;
    }
};

TEST_F(Causes, AreThePlantedChangeOrElseRounding) {
    const auto [first, end] = chosen_pipelines(10);
    for (int seed = first; seed < end; seed++) {
        SCOPED_TRACE("pipeline " + std::to_string(seed));
        try {
            try_seed(seed);
        } catch (const Halide::Error &error) {
            const auto realize_alone = [&] {
                for (const Recipe &recipe : recipes_for(seed)) {
                    RandomPipeline alone = random_pipeline(recipe);
                    alone.output.realize(alone.size);
                }
            };
            EXPECT_THROW(realize_alone(), Halide::Error) << "only with hldump: " << error.what();
            miscompiled++;
        }
    }
    std::cout << fmt::format("Of {} changes that reached a stored value, {} named, {} without names, {} traced. "
                             "Unchanged: {} passed, {} undecided. {} miscompiled\n",
                             reached, named, named_anonymously, traced, passed, undecided, miscompiled);
    EXPECT_GE(reached, (end - first) / 2);
    EXPECT_LE(undecided, passed / 10);
    EXPECT_LE(miscompiled, (end - first) / 5);
}

TEST_F(Causes, LetAGoldenCaptureAcceptOnlyRounding) {
    const auto sum_of = [](float weight, bool is_factored) {
        const RDom r(0, 700);
        RVar outer("outer"), inner("inner");
        Func total = test::named("total");
        total() += weight / (r + 1);
        if (is_factored) {
            total.update().split(r, outer, inner, 100).rfactor(outer, Var("u"));
        }
        return capture(total, {}).path;
    };
    const std::string plain = sum_of(1, false), tuned = sum_of(1, true), wrong = sum_of(1.001F, true);
    EXPECT_THROW(hldump::diff_with_golden(plain, "golden/total.tar"), std::runtime_error);
    setenv("HLDUMP_UPDATE_GOLDEN", "1", 1);
    EXPECT_THAT(plain, hldump::MatchesGolden("golden/total.tar"));
    unsetenv("HLDUMP_UPDATE_GOLDEN");
    EXPECT_THAT(tuned, testing::Not(hldump::MatchesGolden("golden/total.tar")));
    EXPECT_THAT(tuned, hldump::MatchesGolden("golden/total.tar", hldump::within_rounding));
    EXPECT_THAT(hldump::diff_with_golden(wrong, "golden/total.tar", hldump::within_rounding),
                testing::HasSubstr("total.update(0) is written differently"));
}

} // namespace
} // namespace test
