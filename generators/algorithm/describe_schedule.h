// Writes Halide's own state as the directives that would make it, in an order in which Halide takes them.
#pragma once

#include "../hooks/rehearsal.h"
#include "source_lines.h"

namespace hldump::internal {

// What in() or clone_in() made a Func from, and for which consumers. For all of them if there is none.
struct Wrapping {
    std::string wrapped;
    bool is_clone = false;
    std::vector<std::string> consumers;
};

// By the wrapper's name.
std::map<std::string, Wrapping> find_wrappings(const Environment &env);

// The Func's loop levels must be locked. `wrapping` is empty unless it is a wrapper.
std::string describe_schedule(const Function &function, bool is_output, const Wrapping &wrapping,
                              const SourceLines &sources);

// The list of the pipeline's buffers and scalars that have constraints or estimates.
std::string describe_arguments(const Rehearsal &rehearsal, const SourceLines &sources);

} // namespace hldump::internal
