// What can be captured of a scheduled pipeline, and how each stage is stored.
#pragma once

#include "../hooks/halide_version.h"

namespace hldump::internal {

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

struct StagePlan {
    Function function;
    bool is_output = false;
    bool is_traced_by_user = false;
    bool may_be_on_device = false;
    // It is also computed, from values not yet there, while another Func's window warms up.
    bool runs_during_warm_up = false;
    // It is produced while one of its producers warms up, and then stores nothing.
    bool has_idle_productions = false;
    std::vector<Window> windows;
    std::vector<Slide> slides;
    std::string not_captured; // the reason, or empty
    // More than one where the consumer's specializations store it differently.
    std::vector<Storage> storages;
    std::vector<std::string> consumers;
};

struct Plan {
    Environment env; // copies, with calls redirected to wrappers
    std::vector<std::string> order;
    std::map<std::string, StagePlan> stages;
    FuncValueBounds value_bounds;
    Target target;
};

// Whether its storage outlasts one production.
bool may_slide(const Function &function);

bool is_ring_buffer(const Function &function);

bool runs_on_device(const For *loop);

// A custom pass sees only flattened code, in which nothing says how storage was folded. So this
// runs the first half of Halide's lowering on a copy of the pipeline, and looks.
Plan plan_capture(const std::vector<Function> &outputs, Target target);

} // namespace hldump::internal
