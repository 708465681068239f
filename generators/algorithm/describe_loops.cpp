#include "describe_loops.h"

#include "../hooks/schedule_settings.h"
#include "../hooks/version_differences.h"

namespace hldump::internal {
namespace {

// Halide calls the inner half of a split "x.xi", and a directive calls it "xi".
std::string last_part(const std::string &var) {
    return var.substr(var.rfind('.') + 1);
}

// `name`, cut after the part that follows `parent`.
std::string one_part_after(const std::string &parent, const std::string &name) {
    return name.substr(0, name.find('.', parent.size() + 1));
}

bool is_of_outermost(const std::string &var) {
    return var.substr(0, var.find('.')) == Var::outermost().name();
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
        return "serial";
    }
}

const char *name_of(LoopAlignStrategy strategy) {
    return strategy == LoopAlignStrategy::AlignStart ? "AlignStart"
           : strategy == LoopAlignStrategy::AlignEnd ? "AlignEnd"
                                                     : "NoAlign";
}

const char *name_of(PrefetchBoundStrategy strategy) {
    return strategy == PrefetchBoundStrategy::Clamp         ? "Clamp"
           : strategy == PrefetchBoundStrategy::GuardWithIf ? "GuardWithIf"
                                                            : "NonFaulting";
}

std::string argument_for(const StageSchedule &schedule, const std::string &name) {
    const auto is_that_rvar = [&](const Dim &loop) { return loop.is_rvar() && last_part(loop.var) == name; };
    return loop_argument(name, std::any_of(schedule.dims().begin(), schedule.dims().end(), is_that_rvar));
}

// Halide prints two of them as nothing.
std::string argument_for(DeviceAPI api) {
    return api == DeviceAPI::None || api == DeviceAPI::Host
               ? argument("DeviceAPI", api == DeviceAPI::None ? "None" : "Host")
               : enum_argument("DeviceAPI", api);
}

// Follows the loops of one definition or specialization, from those that Halide starts with.
class LoopDescriber {
public:
    LoopDescriber(const Function &function, const Definition &definition, const Subject &of, DirectiveList &into)
        : schedule(definition.schedule()), subject(of), list(into) {
        for (const ReductionVariable &rvar : schedule.rvars()) {
            loops.push_back({rvar.var, rvar.var, true, false});
        }
        for (size_t d = 0; d < function.args().size(); d++) {
            const auto *var = definition.args()[d].as<Variable>();
            if (function.has_extern_definition() || (var != nullptr && var->name == function.args()[d] &&
                                                     !var->param.defined() && !var->reduction_domain.defined())) {
                loops.push_back({function.args()[d], function.args()[d], false, function.has_extern_definition()});
            }
        }
        loops.push_back({Var::outermost().name(), Var::outermost().name(), false, false});
    }

    void describe() {
        if (schedule.allow_race_conditions()) {
            list.add(subject, "allow_race_conditions", {}, "allow_race_conditions");
        }
        if (schedule.atomic() && schedule.override_atomic_associativity_test()) {
            list.add(subject, "atomic", {bool_argument(true)}, "atomic");
        } else if (schedule.atomic()) {
            list.add(subject, "atomic", {}, "atomic");
        }
        // Halide refuses a reorder once gpu_single_thread has split the outermost loop.
        const std::vector<Split> &splits = schedule.splits();
        const auto of_outermost = std::find_if(splits.rbegin(), splits.rend(), [](const Split &split) {
                                      return !is_of_outermost(loop_replaced_by(split));
                                  }).base();
        std::for_each(splits.begin(), of_outermost, [&](const Split &split) { add_split(split); });
        finish_renames();
        add_reorder();
        std::for_each(of_outermost, splits.end(), [&](const Split &split) { add_split(split); });
        finish_renames();
        for (const Dim &loop : schedule.dims()) {
            add_kind(loop);
        }
        for (size_t i = 0; i < schedule.prefetches().size(); i++) {
            const PrefetchDirective &prefetch = schedule.prefetches()[i];
            list.add(subject, "prefetch",
                     {argument(prefetch.param.defined() ? "buffer" : "func", prefetch.name),
                      argument_for(schedule, prefetch.at), argument_for(schedule, prefetch.from),
                      list.expr_argument(prefetch.offset),
                      argument("PrefetchBoundStrategy", name_of(prefetch.strategy))},
                     "prefetch " + std::to_string(i));
        }
    }

private:
    // Halide folds a rename into the split that made the loop, so a split may give "x.xi.lane" at once.
    // `name` is as far as the directives so far have come.
    struct Loop {
        std::string name, final_name;
        bool is_rvar, is_extern;

        std::string argument() const {
            return loop_argument(last_part(name), is_rvar);
        }
    };

    const StageSchedule &schedule;
    const Subject &subject;
    DirectiveList &list;
    std::vector<Loop> loops; // innermost first

    std::vector<Loop>::iterator find(const std::string &name) {
        return std::find_if(loops.begin(), loops.end(), [&](const Loop &loop) { return loop.final_name == name; });
    }

    // Renames the loops that still have this short name and are to lose it.
    void vacate(const std::string &name) {
        for (Loop &loop : loops) {
            if (last_part(loop.name) == last_part(name) && loop.name != loop.final_name) {
                rename_once(loop);
            }
        }
    }

    void rename_once(Loop &loop) {
        const std::string before = loop.argument();
        const std::string name = one_part_after(loop.name, loop.final_name);
        const std::string final_name = std::exchange(loop.final_name, loop.name); // so that vacate passes it over
        vacate(name);
        loop.name = name;
        loop.final_name = final_name;
        list.add(subject, "rename", {before, loop.argument()}, "name " + name);
    }

    void finish_rename(Loop &loop) {
        while (loop.name != loop.final_name) {
            rename_once(loop);
        }
    }

    void finish_renames() {
        for (Loop &loop : loops) {
            finish_rename(loop);
        }
    }

    void add_split(const Split &split) {
        const bool is_fuse = split.split_type == Split::FuseVars;
        const auto replaced = find(loop_replaced_by(split)), fused = is_fuse ? find(split.outer) : replaced;
        // rfactor leaves splits behind of loops that it has taken away.
        if (replaced == loops.end() || fused == loops.end()) {
            return;
        }
        finish_rename(*replaced);
        finish_rename(*fused);
        const Loop old = *replaced; // NOLINT(performance-unnecessary-copy-initialization): it is overwritten below
        const auto made = [&](const std::string &name) {
            Loop loop = {one_part_after(old.name, name), name, old.is_rvar || fused->is_rvar, old.is_extern};
            vacate(loop.name);
            return loop;
        };
        if (is_fuse) {
            const Loop result = made(split.old_var);
            list.add(subject, "fuse", {old.argument(), fused->argument(), result.argument()}, "split " + old.name);
            *replaced = result;
            loops.erase(fused);
        } else if (split.split_type == Split::SplitVar) {
            const Loop inner = made(split.inner);
            *replaced = made(split.outer);
            replaced->is_extern = false;
            list.add(subject, "split",
                     {old.argument(), replaced->argument(), inner.argument(), list.expr_argument(split.factor),
                      enum_argument("TailStrategy", split.tail)},
                     "split " + old.name);
            loops.insert(replaced, inner);
        } else if (starts_with(split.outer, old.name + '.')) {
            replaced->final_name = split.outer;
        }
    }

    void add_reorder() {
        std::vector<std::string> order;
        std::vector<size_t> positions;
        for (const Dim &loop : schedule.dims()) {
            if (const auto found = find(loop.var); found != loops.end() && found + 1 != loops.end()) {
                order.push_back(found->argument());
                positions.push_back(found - loops.begin());
            }
        }
        if (!std::is_sorted(positions.begin(), positions.end())) {
            list.add(subject, "reorder", order, "reorder");
        }
    }

    void add_kind(const Dim &loop) {
        const std::string var = loop_argument(last_part(loop.var), loop.is_rvar());
        const bool is_gpu = loop.for_type == ForType::GPUBlock || loop.for_type == ForType::GPUThread ||
                            loop.for_type == ForType::GPULane;
        // A loop keeps its device when it is given another kind.
        const bool was_gpu = !is_gpu && loop.device_api != DeviceAPI::None && loop.device_api != DeviceAPI::Hexagon;
        if (is_gpu || was_gpu) {
            list.add(subject, is_gpu ? directive_for(loop.for_type) : "gpu_threads",
                     {var, argument_for(loop.device_api)}, is_gpu ? "kind " + loop.var : "");
        } else if (loop.device_api == DeviceAPI::Hexagon) {
            list.add(subject, "hexagon", {var}, "device " + loop.var);
        }
        const auto made = find(loop.var);
        const ForType usual = made != loops.end() && made->is_extern ? ForType::Extern : ForType::Serial;
        if (was_gpu || (!is_gpu && loop.for_type != usual && loop.for_type != ForType::Extern)) {
            list.add(subject, directive_for(loop.for_type), {var}, "kind " + loop.var);
        }
        if (const std::string policy = partition_of(loop); policy != "Auto") {
            list.add(subject, "partition", {var, argument("Partition", policy)}, "partition " + loop.var);
        }
    }
};

// A specialization starts as a copy of its parent. So it comes first, while there is nothing to copy.
void describe_branches(const Function &function, const Definition &definition, const Subject &stage,
                       const Subject &subject, const DefinitionLines &lines, DirectiveList &list) {
    static const DefinitionLines unknown;
    for (size_t i = 0; i < definition.specializations().size(); i++) {
        const Specialization &branch = definition.specializations()[i];
        const DefinitionLines &own = i < lines.specializations.size() ? lines.specializations[i] : unknown;
        if (!branch.failure_message.empty()) {
            list.add(subject, "specialize_fail", {argument("text", branch.failure_message)}, "specialize_fail");
            continue;
        }
        const size_t position =
            list.add({subject.keys, own.settings}, "specialize", {list.expr_argument(branch.condition)}, "specialize");
        describe_branches(function, branch.definition, stage, {stage.with("within", position).keys, own.settings}, own,
                          list);
    }
    LoopDescriber(function, definition, subject, list).describe();
}

} // namespace

void describe_loops(const Function &function, size_t stage, const DefinitionLines &lines, DirectiveList &list) {
    const Definition &definition = stage == 0 ? function.definition() : function.update(int(stage) - 1);
    const Subject subject = Subject{{}, lines.settings}.with("definition", stage);
    // Halide takes this only before any specialization.
    if (const FuseLoopLevel &fused = definition.schedule().fuse_level();
        !fused.level.is_inlined() && !fused.level.is_root()) {
        std::vector<std::string> arguments = level_arguments(fused.level);
        for (const auto &[var, strategy] : fused.align) {
            if (strategy != LoopAlignStrategy::Auto) {
                arguments.push_back(argument_for(definition.schedule(), var));
                arguments.push_back(argument("LoopAlignStrategy", name_of(strategy)));
            }
        }
        list.add(subject, "compute_with", arguments, "compute_with");
    }
    describe_branches(function, definition, subject, subject, lines, list);
}

} // namespace hldump::internal
