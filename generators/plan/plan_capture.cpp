#include "plan_capture.h"

#include "../../runtime/settings/filter.h"
#include "../hooks/lowered_names.h"
#include "inline_definitions.h"
#include "log_pass.h"
#include "study_slides.h"
#include "study_windows.h"

namespace hldump::internal {
namespace {

// Notes which Funcs are produced, and in what kind of loop.
class FindPlacement : public IRVisitor {
public:
    explicit FindPlacement(Plan &result) : plan(result) {
    }

private:
    Plan &plan;
    std::string obstacle;
    std::vector<StagePlan *> producers;
    std::set<std::string> seen;

    using IRVisitor::visit;

    void visit(const For *loop) override {
        const bool on_device = runs_on_device(loop);
        for (StagePlan *producer : producers) {
            producer->may_be_on_device |= on_device;
        }
        const ScopedValue<std::string> scoped(obstacle, !obstacle.empty() ? obstacle
                                                        : on_device       ? "inside a device kernel"
                                                        : loop->for_type == ForType::Vectorized
                                                            ? "inside a vectorized loop"
                                                            : "");
        IRVisitor::visit(loop);
    }

    void visit(const ProducerConsumer *node) override {
        if (!node->is_producer) {
            return IRVisitor::visit(node);
        }
        StagePlan &stage = plan.stages.at(node->name);
        if (seen.insert(node->name).second || !obstacle.empty()) {
            stage.not_captured = obstacle;
        }
        producers.push_back(&stage);
        IRVisitor::visit(node);
        producers.pop_back();
    }
};

// No other Func that reads one of these can be verified either.
std::string obstacle_in_values(const Function &function) {
    const std::vector<Type> &types = function.output_types();
    if (std::any_of(types.begin(), types.end(), [](const Type &type) { return type.is_handle(); })) {
        return "holds pointers";
    }
    const auto has_odd_width = [](const Type &type) {
        return !type.is_bool() && type.bits() != 8 && type.bits() != 16 && type.bits() != 32 && type.bits() != 64;
    };
    if (std::any_of(types.begin(), types.end(), has_odd_width)) {
        return "has a type that npy lacks";
    }
    return function.dimensions() > 16 ? "has more than 16 dimensions" : "";
}

std::string obstacle_in_storage(const Function &function) {
    const FuncSchedule &schedule = function.schedule();
    if (schedule.memory_type() == MemoryType::Register && may_slide(function)) {
        return "slides through registers";
    }
    if (schedule.memory_type() == MemoryType::AMXTile) {
        return "stored in AMX tiles";
    }
    return "";
}

bool same_storage(const Storage &a, const Storage &b) {
    return std::equal(a.begin(), a.end(), b.begin(), [](const StoredDimension &x, const StoredDimension &y) {
        return x.folded == y.folded && x.extent.defined() == y.extent.defined() &&
               (!x.extent.defined() || equal(x.extent, y.extent));
    });
}

class FindStorage : public IRVisitor {
public:
    explicit FindStorage(Plan &result) : plan(result) {
    }

private:
    Plan &plan;

    using IRVisitor::visit;

    void visit(const Realize *node) override {
        Storage storage;
        for (const Range &range : node->bounds) {
            storage.push_back({!is_unfolded(range.min), is_unfolded(range.extent) ? Expr() : range.extent});
        }
        std::vector<Storage> &known = plan.stages.at(node->name).storages;
        if (std::none_of(known.begin(), known.end(), [&](const Storage &s) { return same_storage(s, storage); })) {
            known.push_back(storage);
        }
        IRVisitor::visit(node);
    }
};

bool may_be_reshaped(const Function &function) {
    const std::vector<StorageDim> &dims = function.schedule().storage_dims();
    return may_slide(function) || function.schedule().memory_type() == MemoryType::Register ||
           std::any_of(dims.begin(), dims.end(), [](const StorageDim &dim) { return dim.fold_factor.defined(); });
}

void list_stages(const Rehearsal &rehearsal, Plan &plan) {
    for (const auto &[name, function] : plan.env) {
        StagePlan &stage = plan.stages[name];
        stage.function = function;
        stage.is_traced_by_user = function.is_tracing_realizations();
        stage.may_be_on_device = function.has_extern_definition();
        stage.not_captured = "inlined";
    }
    for (const Function &output : rehearsal.outputs) {
        plan.stages.at(output.name()).is_output = true;
    }
}

void find_readers_of_stored_funcs(Plan &plan) {
    for (const std::string &name : plan.order) {
        for (const auto &[callee, function] : find_direct_calls(plan.env.at(name))) {
            if (const auto producer = plan.stages.find(callee); callee != name && producer != plan.stages.end()) {
                plan.stages.at(name).reads_a_stored_func |=
                    !producer->second.is_inlined() || producer->second.reads_a_stored_func;
            }
        }
    }
}

bool has_word(const std::string &text, const std::string &word) {
    const auto is_of_name = [&](size_t at) {
        return at < text.size() && (std::isalnum(uint8_t(text[at])) != 0 || text[at] == '_' || text[at] == '$');
    };
    for (size_t at = text.find(word); at != std::string::npos; at = text.find(word, at + 1)) {
        if (!is_of_name(at - 1) && !is_of_name(at + word.size())) {
            return true;
        }
    }
    return false;
}

void find_obstacles(StagePlan &stage, const Retreat &retreat) {
    const bool is_given_up =
        !stage.is_output && (retreat.all_inner_stages || has_word(retreat.error, stage.function.name()));
    stage.not_captured = is_given_up ? "hldump could not instrument it" : obstacle_in_values(stage.function);
    stage.is_gap = !stage.not_captured.empty();
    stage.not_captured = stage.is_gap ? stage.not_captured : obstacle_in_storage(stage.function);
}

void apply_filter(const std::string &filter, StagePlan &stage) {
    bool is_selected = false;
    for (int element = 0; element < stage.function.outputs(); element++) {
        const std::string name = stage_name(stage.function, element);
        is_selected |= filter_selects(filter.c_str(), Spellings::of_stage(name.c_str()), false);
        stage.is_named |= filter_names(filter.c_str(), Spellings::of_stage(name.c_str()));
    }
    if (!is_selected && stage.not_captured.empty()) {
        stage.not_captured = "left out by Options::stages";
    }
}

} // namespace

Plan plan_capture(Rehearsal &rehearsal, const std::string &stages, const Retreat &retreat) {
    const Stmt loop_nest = logged("the rehearsal made the loop nest", rehearsal.make_loop_nest());
    Plan plan = {rehearsal.env, rehearsal.order, {}, {}, rehearsal.target};
    list_stages(rehearsal, plan);
    FindPlacement find_placement(plan);
    loop_nest.accept(&find_placement);
    find_readers_of_stored_funcs(plan);
    inline_definitions(plan);
    for (auto &[name, stage] : plan.stages) {
        if (stage.not_captured.empty()) {
            find_obstacles(stage, retreat);
        }
        apply_filter(stages, stage);
        if (stage.is_marked()) {
            stage.function.trace_realizations();
        }
    }

    std::set<std::string> reshaped;
    for (auto &[name, stage] : plan.stages) {
        if (!stage.is_inlined() && !retreat.all_inner_stages && may_be_reshaped(stage.function)) {
            reshaped.insert(name);
        } else {
            stage.storages = {Storage(stage.function.dimensions())};
        }
    }
    const Stmt before_sliding = logged("the rehearsal inferred bounds", rehearsal.infer_bounds(loop_nest));
    plan.value_bounds = rehearsal.value_bounds;
    if (reshaped.empty()) {
        return plan;
    }
    const Stmt after_sliding = logged("the rehearsal slid windows", rehearsal.slide_windows(before_sliding));
    study_slides(before_sliding, rehearsal, plan);
    study_windows(before_sliding, after_sliding, plan);

    FindStorage find_storage(plan);
    logged("the rehearsal folded storage", rehearsal.fold_storage(after_sliding, reshaped)).accept(&find_storage);
    return plan;
}

} // namespace hldump::internal
