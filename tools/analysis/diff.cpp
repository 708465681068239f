#include "analysis/diff.h"

#include <algorithm>
#include <set>

#include "analysis/check.h"
#include "core/error.h"
#include "core/progress.h"
#include "core/text.h"

namespace hldump::tool {
namespace {

std::string coverage_text(const Box &region, uint64_t computed) {
    return static_cast<double>(computed) == volume_of(region)
               ? box_text(region)
               : fmt::format("{} of {}", counted(computed, "value"), box_text(region));
}

class Differ {
public:
    Differ(const Dump &a, const Dump &b, const DiffOptions &options) : a_(a), b_(b), options_(options) {
        verdict_ = Verdict(options.partial ? std::optional(GapKind::unmatched) : std::nullopt);
        verdict_.add_gaps(a.gaps, "A");
        verdict_.add_gaps(b.gaps, "B");
        verdict_.coverage.unselected = std::max(a.unselected, b.unselected);
    }

    void add_frame(const FramePair &frame) {
        for (const auto &[side, name] : {std::pair(frame.a, "A"), std::pair(frame.b, "B")}) {
            if (side != nullptr) {
                verdict_.add_gaps(own_gaps(*side), name);
            } else if (frame.a != frame.b) {
                add_gap(fmt::format("{} is missing from {}", frame_text(frame.either()), name));
            }
        }
        if (frame.a == nullptr || frame.b == nullptr) {
            return;
        }
        if (frame.a->result != 0 || frame.b->result != 0) {
            const std::string &message = (frame.b->message.empty() ? frame.a : frame.b)->message;
            const auto ending = [](const Frame *side) {
                return side->finished ? std::to_string(side->result) : "nothing";
            };
            add_gap(
                fmt::format("{} returned {} in A, and {} in B", frame_text(*frame.a), ending(frame.a), ending(frame.b)),
                message);
        }
        for (const StagePair pair : frame.stages) {
            add_stage({{}, {frame.a, frame.b, {}}, pair, {}, {}});
        }
    }

    DiffResult finish() {
        if (result_.compared == 0 && !verdict_.damage().empty()) {
            fail("{}", verdict_.damage());
        }
        if (!options_.axis_order.empty() && !permuted_ && result_.compared != 0) {
            fail("--permute gives {} axes, but no pair of arrays has that rank", options_.axis_order.size());
        }
        if (result_.first && (a_.format == "directory" && b_.format == "directory") && result_.stages.size() > 1) {
            note("a directory has no pipeline order, so stages are in the order of their names");
        }
        if (result_.first || result_.compared == 0) {
            verdict_.add_finding();
        }
        return std::move(result_);
    }

private:
    void note(std::string text) {
        if (noted_.insert(text).second) {
            result_.notes.push_back(std::move(text));
        }
    }

    void add_gap(std::string what, std::string why = "") {
        verdict_.add_gaps({{GapKind::unmatched, std::move(what), std::move(why)}});
    }

    void add_stage(StageDiff stage) {
        const StagePair pair = stage.pair;
        const Frame &frame = *stage.frame.a;
        if (pair.a != nullptr) {
            verdict_.add_gaps(own_gaps(frame, *pair.a), "A");
        }
        if (pair.b != nullptr) {
            verdict_.add_gaps(own_gaps(*stage.frame.b, *pair.b), "B");
        }
        const std::string place = frame.pipeline.empty() ? "" : " in " + frame_text(frame);
        if (pair.has_both()) {
            if (!verdict_.examine(frame, *pair.a, [&] { compare_stage(stage, place); })) {
                return;
            }
            verdict_.coverage.examined++;
        } else if (pair.in_a() || pair.in_b()) {
            verdict_.coverage.one_sided++;
            if ((pair.a != nullptr && pair.a->output) || (pair.b != nullptr && pair.b->output)) {
                add_gap(fmt::format("{}{}{} is missing from {}",
                                    a_.is_capture() && b_.is_capture() ? "the output " : "", pair.either().name, place,
                                    pair.in_a() ? "B" : "A"));
            }
        } else {
            verdict_.coverage.add_absent(pair.either());
            if (pair.either().output && a_.is_capture()) {
                note(fmt::format("{} was not compared: {}", pair.either().name, pair.either().absence));
            }
            return;
        }
        result_.compared += stage.comparison.compared;
        if (stage.blamed && !result_.first) {
            result_.first = result_.stages.size();
        }
        result_.stages.push_back(std::move(stage));
    }

    void compare_stage(StageDiff &stage, const std::string &place) {
        const Stage &a = *stage.pair.a, &b = *stage.pair.b;
        const Aligned aligned = align(stage.pair, options_.axis_order);
        permuted_ = permuted_ || aligned.permuted;
        static_cast<StageComparison &>(stage) = compare_stages(aligned, options_.tolerances);
        stage.region_a = aligned.a.region;
        stage.region_b = aligned.b.region;
        const char *excuse = garbage_excuse(garbage_excuse(a) != nullptr ? a : b);
        stage.blamed = stage.comparison.differing != 0 && excuse == nullptr;

        if (stage.comparison.differing != 0 && excuse != nullptr) {
            note(fmt::format("{} differs, but is not blamed: {}", a.name, excuse));
        }
        if (stage.blamed && stage.differs_in_overwritten) {
            note(fmt::format("{} first differs in a value that a later record overwrote; check names the records",
                             a.name));
        }
        if (stage.blamed && (stage.frame.a->whole_allocations || stage.frame.b->whole_allocations)) {
            note("debug_to_file records whole allocations, which may be rotated or partly unwritten");
        }
        if (a.type != b.type) {
            note(fmt::format("{} is {} in A and {} in B; their values were compared", a.name, name_of(*a.type),
                             name_of(*b.type)));
        }
        if (aligned.borrowed_mins) {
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
            add_gap(fmt::format("{}{} covers {} in A, but {} in B", a.name, place,
                                coverage_text(a.has_mins && b.has_mins ? stage.region_a : a.region, stage.computed_a),
                                coverage_text(aligned.permuted ? stage.region_b : b.region, stage.computed_b)));
        }
        if ((stage.blamed || (must_match && !matches)) && options_.axis_order.empty() && !result_.first &&
            result_.likely_axis_order.empty() && is_one_piece(a) && is_one_piece(b) &&
            may_be_permuted(aligned.a.region, aligned.b.region)) {
            result_.likely_axis_order = guess_axis_order(load(aligned.a), load(aligned.b), options_.tolerances);
        }
    }

    const Dump &a_, &b_;
    const DiffOptions &options_;
    DiffResult result_;
    Verdict &verdict_ = result_.verdict;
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
