// The capture holds what was written, as a value that can be edited and written back.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "agreement.h"
#include "ir/print.h"
#include "support/random_floats.h"

namespace test {
namespace {

using Ir = InScratchDirectory;
using testing::HasSubstr;

std::string text_of(const ir::Algorithm &algorithm, const std::string &func, size_t definition = 0) {
    return definition_text(algorithm, algorithm.find_stage(func).value().func, definition);
}

std::string refusal_of(const ir::Algorithm &edited) {
    try {
        verified(edited);
    } catch (const tool::Error &error) {
        return error.what();
    }
    return "";
}

TEST_F(Ir, IsWrittenBackAsTheGeneratorWroteIt) {
    // The generator gives a position of 0 where there are several outputs.
    const auto normal = [](std::string_view text) {
        nlohmann::json document = nlohmann::json::parse(text);
        for (nlohmann::json &func : document.at("funcs")) {
            func.emplace("position", 0);
        }
        return document;
    };
    const auto [first, end] = chosen_pipelines(4);
    for (int seed = first; seed < end; seed++) {
        const tool::Dump dump = capture_recipe({seed, seed + 1});
        const std::string_view text = dump.frames.at(0).algorithm->json();
        const std::string written = write_algorithm(ir::parse_algorithm(text));
        EXPECT_EQ(nlohmann::json::diff(normal(text), normal(written)), nlohmann::json::array()) << seed;
    }
}

TEST_F(Ir, AScheduleOfVersion1IsWrittenBackToo) {
    const tool::Dump dump = tool::open_dump(TEST_SOURCE_DIR "/../race_version_1.tar.gz");
    const ir::Algorithm read = *tool::algorithm_of(dump.frames.at(0)), again = verified(read);
    ASSERT_EQ(again.funcs.size(), read.funcs.size());
    size_t races = 0;
    for (ir::FuncId id = 0; id < read.funcs.size(); id++) {
        EXPECT_EQ(schedule_text(again, id), schedule_text(read, id));
        races += again.funcs[id].definitions.back().may_race ? 1 : 0;
    }
    EXPECT_EQ(races, 1U);
}

TEST_F(Ir, AnEditedCopyIsVerifiedAndEvaluated) {
    const Buffer<float> in = buffer_of<float>("in", {1, 2, 3, 4});
    Func twice = named("twice"), out = named("out");
    twice(x) = lerp(in(x), in(x)*3, 0.5F);
    out(x) = twice(x) + 7;
    const auto run = tool::run_of(capture(out, {4}).frames.at(0));
    const ir::FuncId out_id = run->algorithm.find_stage("out").value().func;
    const auto node_in = [&](ir::Algorithm &algorithm, ir::Op op) -> ir::Node & {
        std::vector<ir::Node> &nodes = algorithm.funcs[out_id].definitions[0].nodes;
        return *std::find_if(nodes.begin(), nodes.end(), [&](const ir::Node &node) { return node.op == op; });
    };

    ir::Algorithm edited = run->algorithm;
    node_in(edited, ir::Op::read).op = ir::Op::input;
    node_in(edited, ir::Op::input).name = "in";
    edited.funcs.erase(edited.funcs.begin(), edited.funcs.begin() + out_id);
    edited = verified(edited);
    EXPECT_EQ(text_of(edited, "out"), "out(x) = in(x) + 7.0f");
    EXPECT_EQ(text_of(run->algorithm, "out"), "out(x) = twice(x) + 7.0f");
    const eval::Recomputed values = recompute(eval::Run(edited, run->recording), {0, 0}, {{0, 4}}, 1);
    EXPECT_EQ(values.values.array.at({3}).to_double(), 11);

    edited = run->algorithm;
    node_in(edited, ir::Op::add).type = tool::Type::i32;
    EXPECT_THAT(refusal_of(edited), HasSubstr("the operands of add do not suit it"));
    edited = run->algorithm;
    node_in(edited, ir::Op::add).operands[0] = 99;
    EXPECT_THAT(refusal_of(edited), HasSubstr("node 99 is used"));
    edited = run->algorithm;
    edited.funcs.erase(edited.funcs.begin() + out_id - 1);
    EXPECT_THAT(refusal_of(edited), HasSubstr("it reads twice, which is not among the Funcs before it"));
}

TEST_F(Ir, HintsAreKeptAndChangeNoValue) {
    const auto captured = [](bool with_hints, int offset) {
        const Buffer<int> in = buffer_of<int>("in", {5, 6, 7, 8});
        Func out = named("out");
        out(x) =
            with_hints ? memoize_tag(require(in(x) < 9000, likely(in(x)), "too large") + offset, 3) : in(x) + offset;
        return capture(out, {4});
    };
    tool::Dump hinted = captured(true, 1), plain = captured(false, 2);
    EXPECT_EQ(text_of(*tool::algorithm_of(hinted.frames.at(0)), "out"),
              "out(x) = memoize_tag(require(in(x) < 9000, likely(in(x))) + 1, 3)");
    expect_all_verified(hinted);
    EXPECT_THAT(story_of(ask_why(hinted, {}, {}, {"out", tool::Coord{2}, std::nullopt})),
                HasSubstr("memoize_tag(require(7 < 9000, likely(7)) + 1, 3) = 8"));
    EXPECT_TRUE(expect_agreement_on_change(hinted, changed(hinted, "out", {2}, [](double) { return 0; }), "out", {2}));
    const tool::Correspondence funcs(tool::algorithm_of(hinted.frames[0]),
                                     tool::algorithm_of(captured(false, 1).frames[0]));
    EXPECT_TRUE(funcs.changed_definitions(funcs.algorithm(tool::side_a).find_stage("out").value().func).empty());
    EXPECT_EQ(diff(hinted, plain, pair_dumps(hinted, plain, {}), {}).cause.value().kind, tool::CauseKind::definition);
}

// What Kahan's summation counts on, and what any other arithmetic may take for 0.
TEST_F(Ir, StrictFloatIsHeldToTheLastBit) {
    const Buffer<float> in = normal_noise({256, 2});
    const Expr a = in(x, 0) * 1000, b = in(x, 1) / 3;
    for (const bool is_strict : {true, false}) {
        Func lost = named("lost"), sum = named("sum");
        lost(x) = is_strict ? strict_float(((a + b) - a) - b) : a - b;
        sum(x) = is_strict ? strict_float(a + b) : a + b;
        const tool::Dump dump =
            capture(Pipeline({lost.vectorize(x, 8), sum}), [](Pipeline &both) { both.realize({256}); });
        expect_all_verified(dump);
        const auto next = [](double value) { return std::nextafter(static_cast<float>(value), INFINITY); };
        const std::vector<std::string> found = findings_of(changed(dump, "sum", {9}, next));
        EXPECT_EQ(found, is_strict ? std::vector<std::string>{"mismatch sum (9)"} : std::vector<std::string>());
        if (is_strict) {
            EXPECT_THAT(findings_of(changed(dump, "lost", {}, [](double) { return 0; })), testing::SizeIs(1));
            EXPECT_THAT(text_of(*tool::algorithm_of(dump.frames[0]), "sum"),
                        HasSubstr("= strict_float(in(x, 0) * 1000.0f + "));
        }
    }
}

} // namespace
} // namespace test
