#include "analysis/check_definitions.h"

#include <algorithm>

#include "analysis/non_finite.h"
#include "analysis/source_lines.h"

namespace hldump::tool {
namespace {

using interpreter::Culprit;
using interpreter::FuncId;

FindingKind kind_of(interpreter::Fault fault) {
    constexpr FindingKind kinds[] = {FindingKind::nan,          FindingKind::inf,  FindingKind::overflow,
                                     FindingKind::out_of_range, FindingKind::wrap, FindingKind::mismatch};
    return kinds[static_cast<size_t>(fault)];
}

class DefinitionChecker {
public:
    DefinitionChecker(const Frame &frame, const interpreter::Run &run, const CheckOptions &options, CheckResult &result)
        : frame_(frame), run_(run), options_(options), result_(result) {
        // A culprit need not be among the selected stages.
        for (const Frame *source : {frame.before_selection.get(), &frame}) {
            for (size_t i = 0; source != nullptr && i < source->inputs.size(); i++) {
                inputs_[source->inputs[i].name] = &source->inputs[i];
            }
            for (size_t i = 0; source != nullptr && i < source->stages.size(); i++) {
                const Stage &stage = source->stages[i];
                (stage.input_kind.empty() ? stages_ : inputs_)[stage.name] = &stage;
                if (source == &frame && stage.input_kind.empty()) {
                    selected_.insert(&stage);
                }
            }
        }
    }

    DefinitionCheck check() {
        for (FuncId id = 0; id < run_.algorithm.funcs.size(); id++) {
            check_func(id);
            run_.finish_with(id);
        }
        count_followed();
        for (const Suspect &suspect : suspects_) {
            if (const char *excuse = suspect.excuse; excuse != nullptr) {
                result_.notes.push_back(excused_text(suspect.finding, excuse));
            }
        }
        std::stable_sort(suspects_.begin(), suspects_.end(),
                         [](const Suspect &a, const Suspect &b) { return a.func < b.func; });
        for (Suspect &suspect : suspects_) {
            if (suspect.excuse == nullptr) {
                outcome_.findings.push_back(std::move(suspect.finding));
            }
        }
        return std::move(outcome_);
    }

private:
    struct Suspect {
        Finding finding;
        std::optional<FuncId> func; // nothing for an input
        FuncId reached;
        const char *excuse;
    };

    bool may_read(FuncId id, const Stage &argument) const {
        const interpreter::Func &func = run_.func(id);
        const auto reads = [&](const interpreter::Definition &definition) {
            return std::any_of(definition.nodes.begin(), definition.nodes.end(), [&](const interpreter::Node &node) {
                return node.op == interpreter::Op::param && node.name == argument.name;
            });
        };
        // The algorithm does not say which scalars an extern stage is given.
        return argument.input_kind == "scalar"
                   ? func.definitions.empty() || std::any_of(func.definitions.begin(), func.definitions.end(), reads)
                   : std::binary_search(func.inputs.begin(), func.inputs.end(), argument.name);
    }

    void count_followed() {
        for (const auto &[name, input] : inputs_) {
            const auto reads = [this, input = input](FuncId id) { return may_read(id, *input); };
            if (!outcome_.covered.empty() && std::none_of(unknown_.begin(), unknown_.end(), reads)) {
                outcome_.followed_arguments.insert(name);
            }
        }
        for (const FuncId id : followed_) {
            for (size_t element = 0; element < run_.func(id).types.size(); element++) {
                const auto stage = stages_.find(run_.func(id).stage_name(element));
                result_.unstored += stage != stages_.end() && selected_.count(stage->second) != 0 &&
                                    !stage->second->has_values() && stage->second->absence_kind == Absence::not_stored;
            }
        }
    }

    const Stage *selected_stage(FuncId id, size_t element) const {
        const auto found = stages_.find(run_.func(id).stage_name(element));
        const bool is_selected = found != stages_.end() && selected_.count(found->second) != 0;
        return is_selected && found->second->has_values() ? found->second : nullptr;
    }

    std::vector<interpreter::Verdict> verify_in(const interpreter::Run &run, FuncId id) const {
        const Tolerances &tolerances = options_.tolerances;
        return verify(run, id, {options_.wraps, tolerances.atol, tolerances.rtol, static_cast<double>(tolerances.ulp)});
    }

    void check_func(FuncId id) {
        std::vector<interpreter::Verdict> verdicts;
        for (size_t element = 0; element < run_.func(id).types.size(); element++) {
            const Stage *stage = selected_stage(id, element);
            if (stage == nullptr) {
                continue;
            }
            outcome_.covered.insert(stage);
            result_.verdict.coverage.examined += result_.verdict.examine(frame_, *stage, [&] {
                if (verdicts.empty()) {
                    verdicts = verify_in(run_, id);
                }
                add_verdict({id, element}, *stage, verdicts[element]);
            });
        }
    }

    // A stage that is verified throughout has no NaN, and records that differ only by rounding.
    Faults faults_of(interpreter::Element element, const Stage &stage, const interpreter::Verdict &verdict) const {
        Faults faults;
        const auto loaded = run_.pieces(*run_.recorded(element.func, element.index));
        for (const interpreter::Piece &piece : *loaded) {
            faults.values += piece.values.computed;
        }
        if (verdict.verified == faults.values) {
            return faults;
        }
        const std::vector<Piece> pieces = pieces_of(stage);
        for (size_t i = 0; i < pieces.size(); i++) {
            find_non_finite(loaded->at(i).values, faults);
            if (loaded->at(i).least) {
                find_disagreements(stage, pieces[i], loaded->at(i).values, options_.tolerances, faults.disagreements);
            }
        }
        return faults;
    }

    void add_verdict(interpreter::Element element, const Stage &stage, const interpreter::Verdict &verdict) {
        const Faults faults = faults_of(element, stage, verdict);
        result_.values += faults.values;
        result_.verified += verdict.verified;
        for (const auto &[reason, count] : verdict.reasons) {
            result_.undecided[reason] += count;
        }
        if (!verdict.refusal.empty()) {
            result_.verdict.add_gaps(
                {{GapKind::unread,
                  fmt::format("{} of {} was not checked against its definition", stage.name, frame_text(frame_)),
                  verdict.refusal}});
        }
        std::set<FuncId> &reached = verdict.is_partly_unknown ? unknown_ : followed_;
        reached.merge(run_.sources_of(element.func));

        bool has_own_finding = false, has_non_finite_origin = false;
        uint64_t wrong_values = 0;
        for (const Culprit &culprit : verdict.culprits) {
            wrong_values += culprit.node ? 0 : culprit.count;
            const Finding *finding = add_culprit(element.func, stage, culprit, faults);
            has_own_finding |= finding != nullptr && finding->stage == &stage;
            has_non_finite_origin |=
                culprit.fault == interpreter::Fault::nan || culprit.fault == interpreter::Fault::inf;
        }
        if (wrong_values != 0 && !stage.unproven) {
            withdraw_excuses(element, wrong_values);
        }
        const auto is_spoiled = [&](const std::string &name) { return spoiled_.count(name) != 0; };
        const bool inherits = std::any_of(verdict.inherits_from.begin(), verdict.inherits_from.end(), is_spoiled);
        if (const std::optional<NonFinite> &first = faults.first_non_finite;
            first && !(has_own_finding && has_non_finite_origin)) {
            Finding finding{kind_of(*first), &frame_, &stage, first->coord, faults};
            finding.is_inherited = inherits || has_non_finite_origin;
            finding.source = run_.func(element.func).extern_source;
            add({std::move(finding), element.func, element.func, garbage_excuse(stage)});
        } else if (const std::optional<Disagreement> &differing = faults.disagreements.first;
                   differing && verdict.is_partly_unknown && !has_own_finding) {
            add({{FindingKind::disagreement, &frame_, &stage, differing->values.coord, faults},
                 element.func,
                 element.func,
                 garbage_excuse(stage)});
        }
        if (faults.first_non_finite && garbage_excuse(stage) == nullptr) {
            spoiled_.insert(stage.name);
        }
    }

    // Null if this culprit is already known, or, without --all, another of its kind in its definition.
    const Finding *add_culprit(FuncId reached, const Stage &stage, const Culprit &culprit, const Faults &faults) {
        const interpreter::Func &func = run_.func(culprit.element.func);
        const bool is_input = !culprit.argument.empty();
        const auto &named = is_input ? inputs_ : stages_;
        const auto own = named.find(is_input ? culprit.argument : func.stage_name(culprit.element.index));
        if (own == named.end()) {
            fail("the capture's algorithm has {}, which is not among its stages", func.name);
        }
        Finding finding{kind_of(culprit.fault), &frame_, own->second,
                        is_input ? culprit.argument_coord : culprit.coord};
        finding.culprit = culprit;
        finding.reached = &stage;
        if (is_input) {
            find_non_finite(load(*own->second), finding.faults);
        } else {
            finding.faults = own->second == &stage ? faults : Faults();
            finding.update = culprit.update;
            finding.source = func.definitions[culprit.update ? *culprit.update + 1 : 0].source;
        }
        // With undef, only a value that has no definition may be garbage.
        const bool is_defined = culprit.node || culprit.fault == interpreter::Fault::mismatch;
        const char *excuse = stage.unproven || !is_defined ? garbage_excuse(stage) : nullptr;
        const auto is_same = [&](const Suspect &other) {
            const Finding &known = other.finding;
            return other.excuse == nullptr && known.stage == finding.stage && known.culprit &&
                   (is_input || (known.kind == finding.kind && known.update == finding.update &&
                                 (known.culprit->node == culprit.node || !options_.all)));
        };
        if (std::any_of(suspects_.begin(), suspects_.end(), is_same)) {
            return nullptr;
        }
        if (excuse != nullptr) {
            result_.undecided[fmt::format("{} is not blamed, as {}", stage.name, excuse)] += culprit.count;
        }
        return &add(
            {std::move(finding), is_input ? std::nullopt : std::optional(culprit.element.func), reached, excuse});
    }

    // A consumer is checked as if such a producer were right. The producer is to blame after all if its
    // records, garbage included, explain some of the consumer's wrong values.
    void withdraw_excuses(interpreter::Element consumer, uint64_t wrong_values) {
        const std::set<FuncId> sources = run_.sources_of(consumer.func);
        for (Suspect &suspect : suspects_) {
            const Stage *stage = suspect.finding.reached;
            if (suspect.excuse == nullptr || stage == nullptr || !stage->unproven ||
                sources.count(suspect.reached) == 0) {
                continue;
            }
            interpreter::Recording as_stored = run_.recording;
            as_stored.stages.at(stage->name).may_hold_garbage = false;
            const std::vector<interpreter::Verdict> verdicts =
                verify_in(interpreter::Run(run_.algorithm, std::move(as_stored)), consumer.func);
            uint64_t still_wrong = 0;
            for (const Culprit &culprit : verdicts[consumer.index].culprits) {
                still_wrong += culprit.node ? 0 : culprit.count;
            }
            suspect.excuse = still_wrong < wrong_values ? nullptr : suspect.excuse;
        }
    }

    const Finding &add(Suspect suspect) {
        if (suspect.func) {
            Finding &finding = suspect.finding;
            const interpreter::Func &func = run_.func(*suspect.func);
            // Without a culprit, the Func's last definition is the nearest place.
            if (finding.source.empty() && !finding.culprit) {
                finding.source = source_of(func, func.definitions.size() - 1);
            }
            finding.source_text = source_text(run_.algorithm, finding.source);
            finding.label = unnamed_label(run_.algorithm, *suspect.func);
            const std::string hint = source_hint(run_.algorithm);
            if (!hint.empty() && suspect.excuse == nullptr &&
                std::find(result_.notes.begin(), result_.notes.end(), hint) == result_.notes.end()) {
                result_.notes.push_back(hint);
            }
        }
        if (options_.on_finding && suspect.excuse == nullptr) {
            options_.on_finding(suspect.finding);
        }
        return suspects_.emplace_back(std::move(suspect)).finding;
    }

    const Frame &frame_;
    const interpreter::Run &run_;
    const CheckOptions &options_;
    CheckResult &result_;
    std::map<std::string, const Stage *> stages_, inputs_;
    std::set<const Stage *> selected_;
    std::set<std::string> spoiled_; // stages with a NaN or Inf that some finding explains
    // The Funcs on the way to stages that the interpreter could follow throughout, and to the others.
    std::set<FuncId> followed_, unknown_;
    std::vector<Suspect> suspects_;
    DefinitionCheck outcome_;
};

} // namespace

DefinitionCheck check_definitions(const Frame &frame, const interpreter::Run &run, const CheckOptions &options,
                                  CheckResult &result) {
    return DefinitionChecker(frame, run, options, result).check();
}

} // namespace hldump::tool
