// The first half of Halide's lower(), on a copy of the pipeline. A custom pass sees only flattened
// code, in which nothing says how a Func was slid or folded.
#pragma once

#include "halide_version.h"

namespace hldump::internal {

// Call the steps once each, in order.
class Rehearsal {
public:
    Target target;
    // Copies, with questions about the target answered and calls redirected to wrappers.
    std::vector<Function> outputs;
    Environment env;
    std::vector<std::string> order;
    FuncValueBounds value_bounds; // set by infer_bounds

    Rehearsal(const std::vector<Function> &original_outputs, const Target &lowering_target);

    // Also simplifies the definitions in each specialization.
    Stmt make_loop_nest();
    // Marks the Funcs in `env` whose realizations are traced by now. At least one must be.
    Stmt infer_bounds(Stmt s);
    Stmt slide_windows(const Stmt &before) const;
    // The result has the realizations of only these Funcs.
    Stmt fold_storage(Stmt s, const std::set<std::string> &funcs) const;

private:
    Target any_device; // the target may be a guess, so any device must be acceptable
    std::vector<std::vector<std::string>> fused_groups;
    bool any_memoized = false;
};

} // namespace hldump::internal
