#include "choose_optional.h"

#include "../hooks/lowered_names.h"

namespace hldump::internal {
namespace {

constexpr int most_register_bytes = 4096;

class FindAccesses : public IRGraphVisitor {
public:
    bool are_fixed = true;
    std::map<Expr, const Store *, IRDeepCompare> stores; // by index

    explicit FindAccesses(const std::string &name) : allocation(name) {
    }

private:
    const std::string &allocation;

    using IRGraphVisitor::visit;

    void visit(const Load *load) override {
        are_fixed &= load->name != allocation || is_const(load->index);
        IRGraphVisitor::visit(load);
    }

    void visit(const Store *store) override {
        if (store->name == allocation) {
            are_fixed &= is_const(store->index) && is_const_one(store->predicate);
            stores.emplace(store->index, store);
        }
        IRGraphVisitor::visit(store);
    }

    void visit(const Variable *variable) override {
        are_fixed &= variable->name != allocation;
    }
};

struct FindRegisters : IRVisitor {
    std::set<std::string> allocations;
    int loops = 0;

    using IRVisitor::visit;

    void visit(const For *loop) override {
        const ScopedValue<int> inside(loops, loops + 1);
        loop->body.accept(this);
    }

    void visit(const Allocate *node) override {
        if (loops > 0 && !register_stores(*node).empty()) {
            allocations.insert(node->name);
        }
        node->body.accept(this);
    }

    void visit(const Store * /*store*/) override {
    }
};

bool can_be_recomputed(const Function &function) {
    return !function.has_extern_definition() && !has_call(function, [](const Call &call) {
        return call.call_type == Call::Extern || call.call_type == Call::ExternCPlusPlus ||
               call.is_intrinsic(Call::random) || call.is_intrinsic(Call::undef);
    });
}

// Of an input, or of a stage that is recorded unasked. A Func that is inlined or kept in registers
// would otherwise be seen in neither form.
bool copies_what_is_recorded(const Function &function, const Plan &plan) {
    const auto is_copy = [&](const Expr &value) {
        const auto *call = value.as<Call>();
        const auto is_named = [](const Expr &coordinate, const std::string &name) {
            return coordinate.as<Variable>() != nullptr && coordinate.as<Variable>()->name == name;
        };
        if (call == nullptr || (call->call_type != Call::Halide && call->call_type != Call::Image) ||
            !std::equal(call->args.begin(), call->args.end(), function.args().begin(), function.args().end(),
                        is_named)) {
            return false;
        }
        if (call->call_type == Call::Image) {
            return true;
        }
        const StagePlan &source = plan.stages.at(call->name);
        return (source.not_captured.empty() && source.optional.empty()) ||
               copies_what_is_recorded(source.function, plan);
    };
    return function.is_pure() && function.definition().specializations().empty() &&
           std::all_of(function.values().begin(), function.values().end(), is_copy);
}

} // namespace

void choose_optional(const Stmt &lowered, Plan &plan) {
    FindRegisters registers;
    lowered.accept(&registers);
    for (const std::string &name : plan.order) {
        StagePlan &stage = plan.stages.at(name);
        if (stage.is_output || stage.is_named || !stage.not_captured.empty()) {
            continue;
        }
        if (copies_what_is_recorded(stage.function, plan)) {
            stage.optional = "only copies its producer";
        } else if (registers.allocations.count(storage_name(stage.function, 0, false)) > 0 &&
                   can_be_recomputed(stage.function)) {
            stage.optional = "kept in registers";
        } else if (may_be_half_done(stage) && can_be_recomputed(stage.function)) {
            stage.optional = "partly left half done";
        }
    }
}

bool may_be_half_done(const StagePlan &stage) {
    const Function &function = stage.function;
    if (stage.is_output || function.schedule().compute_level().is_root()) {
        return false;
    }
    for (size_t d = 0; d < function.args().size(); d++) {
        bool is_widened = false;
        for (const Definition &update : function.updates()) {
            const auto *variable = update.args()[d].as<Variable>();
            const bool is_pure = variable != nullptr && variable->name == function.args()[d];
            if (is_pure && is_widened) {
                return true;
            }
            is_widened |= !is_pure;
        }
    }
    return false;
}

std::vector<const Store *> register_stores(const Allocate &allocation) {
    const int64_t bytes = int64_t(allocation.constant_allocation_size()) * allocation.type.bytes();
    if (bytes == 0 || bytes > most_register_bytes || allocation.memory_type == MemoryType::Heap ||
        allocation.new_expr.defined()) {
        return {};
    }
    FindAccesses accesses(allocation.name);
    allocation.body.accept(&accesses);
    std::vector<const Store *> stores;
    stores.reserve(accesses.stores.size());
    for (const auto &[index, store] : accesses.stores) {
        stores.push_back(store);
    }
    return accesses.are_fixed ? stores : std::vector<const Store *>();
}

bool has_call(const Function &function, const std::function<bool(const Call &)> &matches) {
    struct FindCall : IRGraphVisitor {
        std::function<bool(const Call &)> matches;
        std::set<std::string> seen;
        bool found = false;
        using IRGraphVisitor::visit;
        void visit(const Call *call) override {
            found |= matches(*call);
            if (call->call_type == Call::Halide && call->func.defined() && seen.insert(call->name).second) {
                const Function callee(call->func);
                if (callee.can_be_inlined() && callee.schedule().compute_level().is_inlined()) {
                    callee.accept(this);
                }
            }
            IRGraphVisitor::visit(call);
        }
    } finder;
    finder.matches = matches;
    function.accept(&finder);
    return finder.found;
}

} // namespace hldump::internal
