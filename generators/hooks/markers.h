// Halide's trace calls, which mark where each Func is realized and produced, and over what region.
#pragma once

#include <optional>

#include "../plan/plan_capture.h"

namespace hldump::internal {

struct Marker {
    std::string name; // of the Func, or of the pipeline
    halide_trace_event_code_t event;
    const Call *call;
    std::vector<const Let *> lets; // around the call, innermost last

    static std::optional<Marker> in(const Expr &e);
    static std::optional<Marker> evaluated_by(const Stmt &s);

    Box region() const;
};

// Each of a target's tracing features covers every realization.
bool traces_every_realization(const Target &target);

bool traces_a_load_or_store(const Stmt &s);

// Takes out the trace calls that the user did not ask for.
Stmt remove_planted_markers(const Stmt &s, const Plan &plan);

} // namespace hldump::internal
