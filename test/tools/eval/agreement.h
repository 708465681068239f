// check, diff and why tell one story.
#pragma once

#include "changes.h"
#include "cli/ask_why.h"
#include "present/finding.h"
#include "present/why_text.h"
#include "recording/recomputed.h"

namespace test {

inline std::string story_of(const tool::WhyResult &result) {
    tool::Text text;
    explain(result, "", text);
    return text.str();
}

// Of a run that check calls clean: why replays one value of each stage, and comes to what Halide stored.
inline void expect_why_to_find_nothing(const tool::Frame &frame, bool is_exact, std::mt19937 &random) {
    const auto algorithm = tool::algorithm_of(frame);
    for (const tool::Stage &stage : frame.stages) {
        if (!stage.has_values() || garbage_excuse(stage) != nullptr) {
            continue;
        }
        const tool::Array record = stage.record(random() % stage.record_count);
        const tool::Coord coord = tool::coord_at(record.box, random() % tool::count_of(record.box));
        const tool::WhyResult stored = why(frame, nullptr, {stage.name, coord, std::nullopt, 0});
        EXPECT_FALSE(stored.follows_trouble) << story_of(stored);
        EXPECT_EQ(story_of(stored).find("undecided"), std::string::npos) << story_of(stored);

        const size_t definitions = algorithm->funcs[algorithm->find_stage(stage.name)->func].definitions.size();
        const std::string state = tool::state_name(stage.name, definitions);
        const tool::Scalar replayed = why(frame, nullptr, {state, coord, std::nullopt, 0}).path.at(0).value.value();
        if (is_exact) {
            EXPECT_EQ(replayed.bits, record.at(coord).bits) << state;
            continue;
        }
        // It is one of the evaluations that Halide may choose, so check must not call it wrong.
        tool::Dump dump;
        dump.frames = {frame};
        dump = changed(dump, stage.name, coord, [&](double) { return replayed.to_double(); });
        eval::VerifyOptions options;
        options.only = tool::box_at(coord);
        EXPECT_TRUE(verdict_of(dump, stage.name, options).culprits.empty()) << state << tool::coord_text(coord);
    }
}

// `spoiled` is `sound` with one stored value changed. Returns whether check names that.
inline bool expect_agreement_on_change(const tool::Dump &sound, const tool::Dump &spoiled, const std::string &stage,
                                       const tool::Coord &coord) {
    SCOPED_TRACE(stage + tool::coord_text(coord));
    const auto is_there = [&](const std::string &name, const tool::Coord &at) { return name == stage && at == coord; };
    const auto blames_it = [&](const tool::WhyResult &result) {
        return result.origin.culprit && is_there(result.path.back().stage, result.path.back().coord);
    };
    const tool::CheckResult checked = tool::check(spoiled, {});
    const bool is_named = !checked.findings.empty() && checked.findings[0].kind == tool::FindingKind::mismatch &&
                          is_there(checked.findings[0].stage->name, checked.findings[0].coord);
    // Where records overlap, why explains the last, and the change may be in an earlier one.
    const auto last_value = [&](tool::Dump dump) { return load(stage_named(dump, stage)).array.at(coord).bits; };
    if (last_value(sound) == last_value(spoiled)) {
        return is_named;
    }
    const tool::WhyResult alone = why(spoiled.frames[0], nullptr, {stage, coord, std::nullopt, 0});
    EXPECT_EQ(blames_it(alone), is_named) << report_of(spoiled) << story_of(alone);

    tool::Dump a = sound, b = spoiled;
    const std::optional<tool::DiffCause> cause = diff(a, b, pair_dumps(a, b, {}), {{}, false, {}, true}).cause;
    EXPECT_EQ(cause && cause->kind == tool::CauseKind::mismatch && cause->side == tool::side_b &&
                  is_there(cause->stage, cause->coord),
              is_named)
        << report_of(spoiled);
    const tool::WhyResult both = ask_why(sound, spoiled, {}, {});
    EXPECT_EQ(blames_it(both) && both.origin.side == tool::side_b, is_named) << story_of(both);

    tool::WhyQuestion lenient = {stage, coord, std::nullopt, 0};
    lenient.tolerances.atol = 1e30;
    for (const tool::Finding &found : tool::check(spoiled, {lenient.tolerances}).findings) {
        EXPECT_NE(found.kind, tool::FindingKind::mismatch) << finding_text(found, "First");
    }
    EXPECT_FALSE(why(spoiled.frames[0], nullptr, lenient).origin.culprit);
    return is_named;
}

} // namespace test
