#include "diagnose/diff/cause_tests.h"
#include "diagnose/diff/diff.h"
#include "eval/verify/tightness.h"
#include "ir/print.h"

namespace hldump::tool {
namespace {

using ir::FuncId;

// The last jump on the way to a stored Func from the stored ones that it reads.
std::string last_jump(const eval::Run &run, FuncId stage) {
    constexpr size_t length = 70;
    const std::set<FuncId> sources = run.sources_of(stage);
    for (auto id = sources.rbegin(); id != sources.rend(); ++id) {
        const ir::Func &func = run.func(*id);
        for (size_t i = *id == stage || run.stored(*id, 0) == nullptr ? func.definitions.size() : 0; i-- > 0;) {
            const ir::Definition &definition = func.definitions[i];
            for (auto node = static_cast<ir::NodeId>(definition.nodes.size()); node-- > 0;) {
                if (definition.nodes[node].traits.varies && definition.is_jump(definition.nodes[node])) {
                    return expression_text(run.algorithm, definition, node, length) +
                           (*id == stage ? "" : " in " + func.name);
                }
            }
        }
    }
    return "";
}

} // namespace

DiffCause describe_rounding(const RunPair &sides, const std::vector<const StageDiff *> &stages) {
    constexpr double least_gain = 8;
    constexpr size_t max_amplifiers = 3;
    const eval::Run &run = *sides.runs[side_a];
    std::optional<DiffCause> cause;
    std::map<FuncId, const StageDiff *> worst;
    for (const StageDiff *stage : stages) {
        const auto element = stage->blamed ? run.algorithm.find_stage(stage->pair.a->name) : std::nullopt;
        if (element && !cause) {
            const Difference &first = *stage->comparison.first;
            cause = cause_at(sides, CauseKind::rounding, side_a, *element, 0);
            std::tie(cause->coord, cause->a, cause->b) = std::tie(first.coord, first.a, first.b);
        }
        if (element && run.recorded(element->func, element->index) != nullptr) {
            const StageDiff *&known = worst.emplace(element->func, stage).first->second;
            known = stage->comparison.max_absolute > known->comparison.max_absolute ? stage : known;
        }
    }
    // An error is the largest difference, as a share of the stage's typical value.
    std::vector<double> errors;
    std::vector<Amplifier> &amplifiers = cause.value().amplifiers;
    for (FuncId id = 0; id < run.algorithm.funcs.size(); id++) {
        double error = 0;
        for (const FuncId producer : run.func(id).producers) {
            error = std::max(error, errors[producer]);
        }
        if (const auto found = worst.find(id); found != worst.end()) {
            const StageDiff &stage = *found->second;
            const size_t element = run.algorithm.find_stage(stage.pair.a->name)->index;
            const double typical = typical_magnitude(run.pieces(*run.recorded(id, element))->at(0));
            const double own = stage.comparison.max_absolute / std::max(typical, stage.comparison.max_absolute);
            const Type type = run.func(id).types[element];
            const double one_rounding = 1 / ir::precision_of(is_float(type) ? type : Type::f32).integers;
            if (const double gain = own / std::max(error, one_rounding); gain >= least_gain && own > 0x1p-16) {
                amplifiers.push_back({stage.pair.a->name, gain, stage.comparison.first->coord, last_jump(run, id)});
            }
            error = own > 0 ? own : error;
        }
        errors.push_back(error);
    }
    std::stable_sort(amplifiers.begin(), amplifiers.end(),
                     [](const Amplifier &a, const Amplifier &b) { return a.gain > b.gain; });
    amplifiers.resize(std::min(amplifiers.size(), max_amplifiers));
    if (!amplifiers.empty()) {
        cause->shown_in = amplifiers[0].stage;
        cause->shown_at = amplifiers[0].coord;
    }
    return *cause;
}

} // namespace hldump::tool
