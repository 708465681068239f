// What can be captured of a scheduled pipeline, and how each stage is stored.
#pragma once

#include "../hooks/halide_version.h"

namespace hldump::internal {

// Every variable that the instrumentation binds starts with this.
inline const std::string own_prefix = "hldump.";

// What lowering did to one dimension of an allocation.
struct StoredDimension {
    bool folded = false;
    Expr extent; // undefined where it is the realized extent
};
using Storage = std::vector<StoredDimension>;

// The most that one iteration needs along a dimension that slides. Halide can start further back,
// at values whose producers are gone, if it slides along a loop whose iterations do not overlap.
struct Window {
    size_t dimension;
    int extent;
    bool slides_up;
};

// Values computed in one production of the Funcs in `across` are used in later ones.
struct Slide {
    size_t dimension;
    bool slides_up;
    std::set<std::string> across;
};

// A definition, with the inlined Funcs put in.
struct InlinedDefinition {
    Expr condition; // of a specialization
    std::vector<ReductionVariable> rvars;
    std::vector<Expr> exprs; // its values and coordinates, each under the RDom's predicate
    std::vector<InlinedDefinition> specializations;
};

struct StagePlan {
    Function function;
    bool is_output = false;
    bool is_traced_by_user = false;
    bool may_be_on_device = false;
    // It is also computed, from values not yet there, while another Func's window warms up.
    bool runs_during_warm_up = false;
    // It is produced while one of its producers warms up, and then stores nothing.
    bool has_idle_productions = false;
    // Clipping cannot rule out that its records hold values computed from unwritten memory.
    bool is_unproven = false;
    std::vector<Window> windows;
    std::vector<Slide> slides;
    std::string not_captured; // the reason, or empty
    bool is_gap = false;      // that reason leaves a gap in the capture
    std::string optional;     // why it is recorded only if a filter names it, or empty
    bool is_named = false;    // by Options::stages
    // More than one where the consumer's specializations store it differently.
    std::vector<Storage> storages;
    std::vector<InlinedDefinition> definitions;
    std::vector<std::string> consumers; // whose `definitions` call it, and extern stages
    bool reads_a_stored_func = false;   // directly, or through inlined ones

    bool is_inlined() const {
        return not_captured == "inlined";
    }
    // An output always is, so that the pipeline itself has markers.
    bool is_marked() const {
        return not_captured.empty() || is_output;
    }
};

// A Func that is listed among the stages, though an autoscheduler has taken it out of the pipeline.
struct InlinedAway {
    std::string name;
    std::vector<Type> types;
    size_t rank;
};

// What to give up, after a failure to instrument a pipeline.
struct Retreat {
    std::string error; // the inner stages that it names
    bool all_inner_stages = false;
};

struct Plan {
    Environment env; // copies, with calls redirected to wrappers
    std::vector<std::string> order;
    std::map<std::string, StagePlan> stages;
    FuncValueBounds value_bounds;
    Target target;
    std::map<std::string, std::vector<InlinedAway>> inlined_away{}; // by the Func that they come before
};

// Whether its storage outlasts one production.
inline bool may_slide(const Function &function) {
    return !(function.schedule().store_level() == function.schedule().compute_level());
}

// A stage is a Func, or one element of its Tuple.
inline std::string stage_name(const std::string &func, size_t elements, size_t element) {
    return elements > 1 ? func + "." + std::to_string(element) : func;
}

inline std::string stage_name(const Function &function, int element) {
    return stage_name(function.name(), function.outputs(), element);
}

} // namespace hldump::internal
