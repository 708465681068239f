#include "interpreter/verify.h"

#include "interpreter/accuse.h"
#include "interpreter/crew.h"

namespace hldump::tool::interpreter {
namespace {

using Pieces = std::shared_ptr<const std::vector<Piece>>;

// Elements of a Tuple that were recorded over one box share an evaluation.
std::vector<std::vector<Subject>> group_by_box(FuncId func, const std::vector<Pieces> &elements) {
    std::map<std::pair<Coord, Coord>, std::vector<Subject>> by_box;
    for (size_t element = 0; element < elements.size(); element++) {
        for (size_t i = 0; elements[element] != nullptr && i < elements[element]->size(); i++) {
            const Piece &piece = (*elements[element])[i];
            const Box &box = piece.values.array.box;
            by_box[{mins_of(box), extents_of(box)}].push_back({{func, element}, piece, typical_magnitude(piece)});
        }
    }
    std::vector<std::vector<Subject>> groups;
    groups.reserve(by_box.size());
    for (auto &[box, subjects] : by_box) {
        groups.push_back(std::move(subjects));
    }
    return groups;
}

// Here rather than in a worker, so that progress is shown and no thread waits.
void load_producers(const Run &run, FuncId id) {
    for (const FuncId producer : run.sources_of(id)) {
        for (size_t element = 0; element < run.func(producer).types.size(); element++) {
            if (const Source *source = run.stored(producer, element)) {
                run.pieces(*source);
            }
        }
    }
}

std::vector<Tally> tally_func(const Run &run, FuncId id, const std::vector<Pieces> &elements,
                              const VerifyOptions &options) {
    const Func &func = run.func(id);
    load_producers(run, id);
    std::vector<Tally> totals(elements.size());
    std::mutex mutex;
    for (const std::vector<Subject> &subjects : group_by_box(id, elements)) {
        const Tiling tiling(run, id, subjects[0].piece.values.array.box, func.definitions.size());
        for_each_tile(run, "checking " + func.name, tiling.size(), [&](Evaluator &evaluator, size_t tile) {
            const std::vector<Tally> tallies = judge(evaluator, subjects, tiling[tile], options);
            const std::lock_guard lock(mutex);
            for (size_t i = 0; i < subjects.size(); i++) {
                totals[subjects[i].element.index].add(tallies[i]);
            }
        });
    }
    return totals;
}

Verdict verdict_from(const Run &run, Element stage, const Tally &tally) {
    // Each takes an evaluation, and nobody reads more.
    constexpr size_t max_culprits = 32;
    Verdict verdict;
    verdict.verified = tally.verified;
    for (const auto &[site, count] : tally.undecided) {
        verdict.undecided += count;
        verdict.is_partly_unknown |=
            site && (site->cause == Cause::unknown_function || site->cause == Cause::not_recorded ||
                     site->cause == Cause::unknown_domain || site->cause == Cause::undef);
        verdict.reasons[site ? reason_text(run.algorithm, *site)
                             : "rounding leaves no useful bound on " + run.func(stage.func).name] += count;
    }
    for (const auto &[blame, reach] : tally.blames) {
        if (verdict.culprits.size() < max_culprits || !blame.site) {
            verdict.culprits.push_back(accuse(run, stage, blame, reach));
        }
    }
    for (const Site &site : tally.inherited) {
        const Node &read = run.func(site.func).definitions[site.definition].nodes[site.node];
        verdict.inherits_from.push_back(run.func(read.func).stage_name(read.number));
    }
    return verdict;
}

// Any NaN may then be a producer's.
std::vector<Verdict> all_undecided(const Run &run, FuncId id, const std::vector<Pieces> &elements,
                                   const std::string &reason) {
    Verdict blank;
    blank.is_partly_unknown = true;
    for (const FuncId producer : run.sources_of(id)) {
        for (size_t element = 0; producer != id && element < run.func(producer).types.size(); element++) {
            blank.inherits_from.push_back(run.func(producer).stage_name(element));
        }
    }
    std::vector<Verdict> verdicts(elements.size(), blank);
    for (size_t element = 0; element < elements.size(); element++) {
        for (size_t i = 0; elements[element] != nullptr && i < elements[element]->size(); i++) {
            verdicts[element].reasons[reason] = verdicts[element].undecided += (*elements[element])[i].values.computed;
        }
    }
    return verdicts;
}

} // namespace

const char *name_of(Fault fault) {
    constexpr const char *names[] = {"nan", "inf", "overflow", "out_of_range", "wrap", "mismatch"};
    return names[static_cast<size_t>(fault)];
}

std::optional<Coord> first_unverified(const Run &run, Element stage, const VerifyOptions &options) {
    std::vector<Pieces> elements(stage.index + 1);
    elements.back() = run.pieces(*run.recorded(stage.func, stage.index));
    return tally_func(run, stage.func, elements, options).back().first_unverified;
}

std::vector<Verdict> verify(const Run &run, FuncId id, const VerifyOptions &options) {
    const Func &func = run.func(id);
    std::vector<Pieces> elements;
    elements.reserve(func.types.size());
    for (size_t element = 0; element < func.types.size(); element++) {
        elements.push_back(run.recorded(id, element) != nullptr ? run.pieces(*run.recorded(id, element)) : nullptr);
    }
    if (func.definitions.empty()) {
        return all_undecided(run, id, elements, func.name + " is an extern stage");
    }
    try {
        const std::vector<Tally> tallies = tally_func(run, id, elements, options);
        std::vector<Verdict> verdicts;
        verdicts.reserve(elements.size());
        for (size_t element = 0; element < elements.size(); element++) {
            verdicts.push_back(verdict_from(run, {id, element}, tallies[element]));
        }
        return verdicts;
    } catch (const TooCostly &error) {
        std::vector<Verdict> verdicts = all_undecided(run, id, elements, func.name + " is too costly to check");
        for (Verdict &verdict : verdicts) {
            verdict.refusal = error.what();
        }
        return verdicts;
    }
}

} // namespace hldump::tool::interpreter
