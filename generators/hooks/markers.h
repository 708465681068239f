// Halide's trace calls, which mark where each Func is realized and produced, and over what region:
//
//   let f.trace_id = trace("f", begin_realization, {0, 64})
//   produce f {
//     for x: f[x] = ...
//     trace("f", end_produce, {x.min, 8})
//   }
#pragma once

#include <optional>

#include "assumptions.h"

namespace hldump::internal {

struct Marker {
    std::string name; // of the Func, or of the pipeline
    halide_trace_event_code_t event;
    const Call *call;
    std::vector<const Let *> lets; // around the call, innermost last

    static std::optional<Marker> in(const Expr &e);
    static std::optional<Marker> evaluated_by(const Stmt &s);

    Box region() const;

    // Without the target that a multi-target build appends.
    std::string pipeline_name() const;

    // Whether it is the tag that Halide adds for every traced Func, and not one of the user's.
    bool is_type_tag() const;

    // From Halide 22, a parallel loop's body has a pair of these if anything in it is traced.
    bool is_of_parallel_task() const;

    // What its children would have for a parent, had Halide not made this marker.
    Expr id_if_removed(bool accesses_are_traced) const;

    // A store's call, as it is in a realization that is not traced.
    Expr in_untraced_realization() const;
};

// Each of a target's tracing features covers every realization.
bool traces_every_realization(const Target &target);

// Checks the markers in a loop nest that Halide has just traced.
void check_markers(const Stmt &traced, const Environment &env);

} // namespace hldump::internal
