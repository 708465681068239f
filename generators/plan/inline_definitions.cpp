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

struct FindCallees : IRGraphVisitor {
    std::set<std::string> names;

    using IRGraphVisitor::visit;

    void visit(const Call *call) override {
        if (call->call_type == Call::Halide) {
            names.insert(call->name);
        }
        IRGraphVisitor::visit(call);
    }
};

class InlineFunc : public IRMutator {
public:
    int calls = 0;

    explicit InlineFunc(const Function &inlined) : function(inlined) {
    }

private:
    const Function &function;

    using IRMutator::visit;

    Expr visit(const Call *call) override {
        if (call->call_type != Call::Halide || call->name != function.name()) {
            return IRMutator::visit(call);
        }
        calls++;
        const std::string prefix = call->name + ".";
        Expr body = qualify(prefix, function.values()[call->value_index]);
        for (size_t d = 0; d < call->args.size(); d++) {
            body = Let::make(prefix + function.args()[d], mutate(call->args[d]), body);
        }
        return body;
    }
};

// One Func at a time, consumers first. Equal calls are merged before their Func's turn, or a chain in which each
// Func reads the two before it would grow exponentially.
class InlineCalls {
public:
    std::set<std::string> callees; // that were left as calls

    explicit InlineCalls(const Plan &plan) {
        for (const std::string &name : plan.order) {
            if (const StagePlan &stage = plan.stages.at(name); stage.is_inlined() && stage.function.can_be_inlined()) {
                inlined.emplace(name, std::pair(inlined.size(), stage.function));
            }
        }
    }

    Expr operator()(Expr e) {
        for (bool is_merged = true;;) {
            FindCallees found;
            e.accept(&found);
            const std::pair<size_t, Function> *last = nullptr;
            for (const std::string &name : found.names) {
                const auto func = inlined.find(name);
                last = func != inlined.end() && (last == nullptr || func->second.first > last->first) ? &func->second
                                                                                                      : last;
            }
            if (last == nullptr) {
                callees.merge(found.names);
                return is_merged ? e : common_subexpression_elimination(e);
            }
            InlineFunc pass(last->second);
            const Expr whole = mutated(pass, e);
            if (pass.calls > 1 && !is_merged) {
                e = common_subexpression_elimination(e);
                is_merged = true;
            } else {
                e = whole;
                is_merged = false;
            }
        }
    }

private:
    std::map<std::string, std::pair<size_t, Function>> inlined; // each with its place in the pipeline
};

InlinedDefinition inlined(const Definition &definition, const Expr &condition, InlineCalls &inline_calls) {
    InlinedDefinition result = {condition, definition.schedule().rvars(), definition.values(), {}};
    result.exprs.insert(result.exprs.end(), definition.args().begin(), definition.args().end());
    for (Expr &e : result.exprs) {
        for (const Expr &where : definition.split_predicate()) {
            e = Call::make(e.type(), Call::if_then_else, {where, e, make_zero(e.type())}, Call::PureIntrinsic);
        }
        e = inline_calls(mutated(BranchOnSelects(), e));
    }
    for (const Specialization &special : definition.specializations()) {
        if (special.failure_message.empty()) {
            result.specializations.push_back(inlined(special.definition, special.condition, inline_calls));
        }
    }
    return result;
}

// Returns the Funcs that it then calls.
std::set<std::string> inline_into(StagePlan &stage, InlineCalls &inline_calls) {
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
    return std::exchange(inline_calls.callees, {});
}

} // namespace

void inline_definitions(Plan &plan) {
    InlineCalls inline_calls(plan);
    for (auto name = plan.order.rbegin(); name != plan.order.rend(); ++name) {
        StagePlan &stage = plan.stages.at(*name);
        if (stage.is_inlined() && stage.consumers.empty()) {
            continue;
        }
        for (const std::string &callee : inline_into(stage, inline_calls)) {
            if (const auto producer = plan.stages.find(callee); callee != *name && producer != plan.stages.end()) {
                producer->second.consumers.push_back(*name);
            }
        }
    }
}

} // namespace hldump::internal
