// The parts of Halide's interface that differ between versions.
#pragma once

#include "halide_version.h"

namespace hldump::internal {

inline Stmt with_body(const Allocate &node, const Stmt &body) {
#if HLDUMP_COMPILER_MAJOR >= 16
    return Allocate::make(node.name, node.type, node.memory_type, node.extents, node.condition, body, node.new_expr,
                          node.free_function, node.padding);
#else
    return Allocate::make(node.name, node.type, node.memory_type, node.extents, node.condition, body, node.new_expr,
                          node.free_function);
#endif
}

inline Stmt with_type_and_body(const For &loop, ForType type, const Stmt &body) {
#if HLDUMP_COMPILER_MAJOR >= 17
    return For::make(loop.name, loop.min, loop.extent, type, loop.partition_policy, loop.device_api, body);
#else
    return For::make(loop.name, loop.min, loop.extent, type, loop.device_api, body);
#endif
}

// Code generation merges four or more assertions in a row into a switch that returns without running
// destructors. An empty statement ends the row.
inline Stmt running_destructors(const Stmt &assertion) {
    return Block::make(assertion, Evaluate::make(0));
}

inline bool has_hoisted_storage([[maybe_unused]] const Function &function) {
#if HLDUMP_COMPILER_MAJOR >= 17
    return !(function.schedule().hoist_storage_level() == function.schedule().store_level());
#else
    return false;
#endif
}

inline bool is_ring_buffer([[maybe_unused]] const Function &function) {
#if HLDUMP_COMPILER_MAJOR >= 18
    return function.schedule().ring_buffer().defined();
#else
    return false;
#endif
}

} // namespace hldump::internal
