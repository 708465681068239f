#include "analysis/diff.h"

#include <algorithm>
#include <set>

#include "analysis/check.h"
#include "analysis/psnr.h"
#include "core/error.h"
#include "core/progress.h"
#include "core/text.h"

namespace hldump::tool {
namespace {

std::string coverage_text(const Box &region, uint64_t computed) {
    return computed == count_of(region) ? box_text(region)
                                        : fmt::format("{} of {}", counted(computed, "value"), box_text(region));
}

class Differ {
public:
    Differ(const Dump &a, const Dump &b, const DiffOptions &options) : a_(a), b_(b), options_(options) {
    }

    void add_frame(const FramePair &frame) {
        if (frame.a == nullptr || frame.b == nullptr) {
            if (frame.a != frame.b) {
                result_.gaps.push_back(
                    fmt::format("{} is missing from {}", frame_text(frame.either()), frame.a == nullptr ? "A" : "B"));
            }
            return;
        }
        for (const auto &[side, name] : {std::pair(frame.a, "A"), std::pair(frame.b, "B")}) {
            if (!side->finished) {
                result_.gaps.push_back(fmt::format("{} is unfinished in {}", frame_text(*side), name));
            }
        }
        if (frame.a->finished && frame.b->finished && frame.a->result != frame.b->result) {
            result_.gaps.push_back(fmt::format("{} returned {} in A, and {} in B", frame_text(*frame.a),
                                               frame.a->result, frame.b->result));
        } else if (frame.a->result != 0 && frame.b->result != 0) {
            note(fmt::format("{} returned the error {} on both sides", frame_text(*frame.a), frame.a->result));
        }
        for (const StagePair pair : frame.stages) {
            StageDiff stage{{frame.a, frame.b, {}}, pair, {}, {}, {}};
            const std::string place = frame.a->pipeline.empty() ? "" : " in " + frame_text(*frame.a);
            if (pair.has_both()) {
                compare_stage(stage, place);
            } else if (!add_lone_stage(stage, place)) {
                continue;
            }
            result_.compared += stage.comparison.compared;
            if (stage.blamed && !result_.first) {
                result_.first = result_.stages.size();
            }
            result_.stages.push_back(std::move(stage));
        }
    }

    DiffResult finish() {
        for (const auto &[dump, name] : {std::pair(&a_, "A"), std::pair(&b_, "B")}) {
            if (dump->cut) {
                result_.gaps.push_back(fmt::format("{} stops early, so frames may be missing from it", name));
            }
            for (const std::string &run : dump->unread_runs) {
                result_.gaps.push_back(fmt::format("{} in {} was not compared; give it to diff by itself", run, name));
            }
        }
        if (!options_.axis_order.empty() && !permuted_ && result_.compared != 0) {
            fail("--permute gives {} axes, but no pair of arrays has that rank", options_.axis_order.size());
        }
        if (result_.first && (a_.format == "directory" && b_.format == "directory") && result_.stages.size() > 1) {
            note("a directory has no pipeline order, so stages are in the order of their names");
        }
        result_.equal = !result_.first && result_.compared != 0 && (options_.partial || result_.gaps.empty());
        return std::move(result_);
    }

private:
    void note(std::string text) {
        if (noted_.insert(text).second) {
            result_.notes.push_back(std::move(text));
        }
    }

    // Returns whether either side has values.
    bool add_lone_stage(const StageDiff &stage, const std::string &place) {
        const StagePair pair = stage.pair;
        const bool in_a = pair.in_a(), in_b = pair.in_b();
        const bool is_output = (pair.a != nullptr && pair.a->output) || (pair.b != nullptr && pair.b->output);
        if (is_output && (in_a || in_b)) {
            result_.gaps.push_back(fmt::format("{}{}{} is missing from {}",
                                               a_.is_capture() && b_.is_capture() ? "the output " : "",
                                               pair.either().name, place, in_a ? "B" : "A"));
        } else if (is_output) {
            note(fmt::format("{} was not compared: {}", pair.either().name, pair.either().absence));
        }
        return in_a || in_b;
    }

    void compare_stage(StageDiff &stage, const std::string &place) {
        const Stage &a = *stage.pair.a, &b = *stage.pair.b;
        const Aligned values = load_aligned(stage.pair, options_.axis_order);
        permuted_ = permuted_ || values.permuted;
        stage.comparison = compare(values.a, values.b, options_.tolerances);
        stage.region_a = values.a.array.box;
        stage.region_b = values.b.array.box;
        stage.computed_a = values.a.computed;
        stage.computed_b = values.b.computed;
        stage.psnr = psnr_of(values.a, values.b, stage.comparison);
        const bool excused = may_hold_garbage(a) || may_hold_garbage(b);
        stage.blamed = stage.comparison.differing != 0 && !excused;

        if (stage.comparison.differing != 0 && excused) {
            note(fmt::format("{} is not blamed: it uses undef, so what differs may be unwritten memory", a.name));
        }
        if (stage.blamed && (stage.frame.a->whole_allocations || stage.frame.b->whole_allocations)) {
            note("debug_to_file records whole allocations, which may be rotated or partly unwritten");
        }
        if (a.type != b.type) {
            note(fmt::format("{} is {} in A and {} in B; their values were compared", a.name, name_of(*a.type),
                             name_of(*b.type)));
        }
        if (values.borrowed_mins) {
            note(fmt::format("{} records no mins, so where the extents agree it was given {}'s", a.has_mins ? "B" : "A",
                             a.has_mins ? "A" : "B"));
        }

        // A schedule may change the region of an inner stage, but not its rank. Without mins, there
        // is no telling where a region of another size lies.
        const bool must_match =
            a.output || b.output || !a.has_mins || !b.has_mins || a.region.size() != b.region.size();
        const uint64_t compared = stage.comparison.compared;
        const bool matches =
            compared == stage.computed_a && compared == stage.computed_b && stage.region_a == stage.region_b;
        if (must_match && !matches) {
            result_.gaps.push_back(
                fmt::format("{}{} covers {} in A, but {} in B", a.name, place,
                            coverage_text(a.has_mins && b.has_mins ? stage.region_a : a.region, stage.computed_a),
                            coverage_text(values.permuted ? stage.region_b : b.region, stage.computed_b)));
        }
        if ((stage.blamed || (must_match && !matches)) && options_.axis_order.empty() && !result_.first &&
            result_.likely_axis_order.empty()) {
            result_.likely_axis_order = guess_axis_order(values.a, values.b, options_.tolerances);
        }
    }

    const Dump &a_, &b_;
    const DiffOptions &options_;
    DiffResult result_;
    std::set<std::string> noted_;
    bool permuted_ = false;
};

} // namespace

DiffResult diff(const Dump &a, const Dump &b, const std::vector<FramePair> &frames, const DiffOptions &options) {
    options.tolerances.validate();
    Differ differ(a, b, options);
    for (const FramePair &frame : frames) {
        report_progress("frames", &frame - frames.data(), frames.size());
        differ.add_frame(frame);
    }
    return differ.finish();
}

} // namespace hldump::tool
