#include "describe_schedule.h"

#include <sstream>

#include "json_text.h"

namespace hldump::internal {
namespace {

class Directives {
public:
    template<typename... Arguments>
    void add(const std::string &name, const Arguments &...arguments) {
        calls.push_back(name + '(' + json::joined({printed(arguments)...}, ", ") + ')');
    }

    std::string text() const {
        return json::joined(calls, ".");
    }

private:
    std::vector<std::string> calls;

    template<typename T>
    static std::string printed(const T &value) {
        std::ostringstream text;
        text << value;
        return text.str();
    }
};

// Halide calls the inner half of a split "x.xi".
std::string last_part(const std::string &var) {
    return var.substr(var.rfind('.') + 1);
}

void add_level(Directives &directives, const std::string &verb, const LoopLevel &level) {
    if (level.is_root()) {
        directives.add(verb + "_root");
    } else if (level.is_inlined()) {
        directives.add(verb + "_inline");
    } else {
        directives.add(verb + "_at", level.func(), level.var().name());
    }
}

void add_split(Directives &directives, const Split &split) {
    const std::string old_var = last_part(split.old_var), outer = last_part(split.outer);
    if (split.split_type == Split::FuseVars) {
        directives.add("fuse", last_part(split.inner), outer, old_var);
    } else if (split.split_type == Split::SplitVar) {
        directives.add("split", old_var, outer, last_part(split.inner), split.factor, split.tail);
    } else {
        directives.add("rename", old_var, outer);
    }
}

const char *directive_for(ForType type) {
    switch (type) {
    case ForType::Parallel:
        return "parallel";
    case ForType::Vectorized:
        return "vectorize";
    case ForType::Unrolled:
        return "unroll";
    case ForType::GPUBlock:
        return "gpu_blocks";
    case ForType::GPUThread:
        return "gpu_threads";
    case ForType::GPULane:
        return "gpu_lanes";
    default:
        return nullptr;
    }
}

Directives loops_of(const Definition &definition) {
    const StageSchedule &schedule = definition.schedule();
    Directives directives;
    if (schedule.allow_race_conditions()) {
        directives.add("allow_race_conditions");
    }
    if (schedule.atomic()) {
        directives.add("atomic");
    }
    for (const Split &split : schedule.splits()) {
        add_split(directives, split);
    }
    std::vector<std::string> order, usual_order;
    for (const Dim &loop : schedule.dims()) {
        if (loop.var != Var::outermost().name()) {
            order.push_back(last_part(loop.var));
        }
    }
    for (const ReductionVariable &rvar : schedule.rvars()) {
        usual_order.push_back(rvar.var);
    }
    for (const Expr &argument : definition.args()) {
        const auto *var = argument.as<Variable>();
        if (var != nullptr && !var->param.defined() && !var->reduction_domain.defined()) {
            usual_order.push_back(var->name);
        }
    }
    if (order != usual_order && order.size() > 1) {
        directives.add("reorder", json::joined(order, ", "));
    }
    for (const Dim &loop : schedule.dims()) {
        if (const char *directive = directive_for(loop.for_type)) {
            directives.add(directive, last_part(loop.var));
        }
    }
    for (const Specialization &specialization : definition.specializations()) {
        const std::string loops = loops_of(specialization.definition).text();
        directives.add("specialize", specialization.condition, '{' + loops + '}');
    }
    return directives;
}

} // namespace

std::string describe_placement(const Function &function, bool is_output) {
    const FuncSchedule &schedule = function.schedule();
    Directives directives;
    add_level(directives, "compute", schedule.compute_level());
    if (!is_output && !(schedule.store_level() == schedule.compute_level())) {
        add_level(directives, "store", schedule.store_level());
    }
    for (const Bound &bound : schedule.bounds()) {
        if (bound.modulus.defined()) {
            directives.add("align_bounds", bound.var, bound.modulus);
        } else if (bound.min.defined()) {
            directives.add("bound", bound.var, bound.min, bound.extent);
        } else {
            directives.add("bound_extent", bound.var, bound.extent);
        }
    }
    std::vector<std::string> storage_order;
    for (const StorageDim &dimension : schedule.storage_dims()) {
        storage_order.push_back(dimension.var);
        if (dimension.fold_factor.defined()) {
            directives.add("fold_storage", dimension.var, dimension.fold_factor);
        }
        if (dimension.alignment.defined()) {
            directives.add("align_storage", dimension.var, dimension.alignment);
        }
    }
    if (storage_order != function.args()) {
        directives.add("reorder_storage", json::joined(storage_order, ", "));
    }
    if (schedule.memory_type() != MemoryType::Auto) {
        directives.add("store_in", schedule.memory_type());
    }
    if (schedule.memoized()) {
        directives.add("memoize");
    }
    if (schedule.async()) {
        directives.add("async");
    }
    return directives.text();
}

std::string describe_loops(const Definition &definition) {
    Directives directives = loops_of(definition);
    // Halide locks this level only outside specializations.
    if (const LoopLevel &fused = definition.schedule().fuse_level().level; !fused.is_inlined() && !fused.is_root()) {
        directives.add("compute_with", fused.func(), fused.var().name());
    }
    return directives.text();
}

} // namespace hldump::internal
