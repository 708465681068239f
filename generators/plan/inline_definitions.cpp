#include "inline_definitions.h"

#include "../hooks/version_differences.h"

namespace hldump::internal {
namespace {

// Halide computes the producers of a stage's own select only for the arm that is taken.
class BranchOnSelects : public IRMutator {
    using IRMutator::visit;

    Expr visit(const Select *node) override {
        const std::vector<Expr> parts = {mutate(node->condition), mutate(node->true_value), mutate(node->false_value)};
        return is_pure(node->condition) ? Call::make(node->type, Call::if_then_else, parts, Call::PureIntrinsic)
                                        : Select::make(parts[0], parts[1], parts[2]);
    }
};

class InlineCalls : public IRMutator {
public:
    std::set<std::string> callees; // that were left as calls

    explicit InlineCalls(const Plan &pipeline) : plan(pipeline) {
    }

private:
    const Plan &plan;

    using IRMutator::visit;

    Expr visit(const Call *call) override {
        if (call->call_type != Call::Halide) {
            return IRMutator::visit(call);
        }
        const auto callee = plan.stages.find(call->name);
        if (callee == plan.stages.end() || !callee->second.is_inlined() || !callee->second.function.can_be_inlined()) {
            callees.insert(call->name);
            return IRMutator::visit(call);
        }
        const Function &function = callee->second.function;
        const std::string prefix = call->name + ".";
        Expr body = mutate(qualify(prefix, function.values()[call->value_index]));
        for (size_t d = 0; d < call->args.size(); d++) {
            body = Let::make(prefix + function.args()[d], mutate(call->args[d]), body);
        }
        return body;
    }
};

InlinedDefinition inlined(const Definition &definition, const Expr &condition, InlineCalls &inline_calls) {
    InlinedDefinition result = {condition, definition.schedule().rvars(), definition.values(), {}};
    result.exprs.insert(result.exprs.end(), definition.args().begin(), definition.args().end());
    for (Expr &e : result.exprs) {
        for (const Expr &where : definition.split_predicate()) {
            e = Call::make(e.type(), Call::if_then_else, {where, e, make_zero(e.type())}, Call::PureIntrinsic);
        }
        e = mutated(BranchOnSelects(), e);
        if (const Expr whole = mutated(inline_calls, e); !whole.same_as(e)) {
            e = common_subexpression_elimination(whole);
        }
    }
    for (const Specialization &special : definition.specializations()) {
        if (special.failure_message.empty()) {
            result.specializations.push_back(inlined(special.definition, special.condition, inline_calls));
        }
    }
    return result;
}

// Returns the Funcs that it then calls.
std::set<std::string> inline_into(StagePlan &stage, const Plan &plan) {
    InlineCalls inline_calls(plan);
    if (stage.function.has_extern_definition()) {
        for (const auto &[callee, function] : find_direct_calls(stage.function)) {
            inline_calls.callees.insert(callee);
        }
    } else {
        stage.definitions = {inlined(stage.function.definition(), {}, inline_calls)};
        for (const Definition &update : stage.function.updates()) {
            stage.definitions.push_back(inlined(update, {}, inline_calls));
        }
    }
    return std::move(inline_calls.callees);
}

} // namespace

void inline_definitions(Plan &plan) {
    for (auto name = plan.order.rbegin(); name != plan.order.rend(); ++name) {
        StagePlan &stage = plan.stages.at(*name);
        if (stage.is_inlined() && stage.consumers.empty()) {
            continue;
        }
        for (const std::string &callee : inline_into(stage, plan)) {
            if (const auto producer = plan.stages.find(callee); callee != *name && producer != plan.stages.end()) {
                producer->second.consumers.push_back(*name);
            }
        }
    }
}

} // namespace hldump::internal
