// A schedule's state as a flat list of settings, so that a change can be noticed and given its source line.
//
//     f.compute_root().vectorize(x, 8)
//
// changes the Func's "compute", and its definition's "split x" and "kind x.v0".
#pragma once

#include <cstring>

#include "halide_version.h"

namespace hldump::internal {

// A value means nothing, but differs from the one before it.
using Settings = std::map<std::string, std::string>;

// These read no loop level, so they are safe before the levels are locked.
Settings settings_of(const FuncSchedule &schedule);
Settings settings_of(const StageSchedule &schedule);
Settings settings_of(const Parameter &parameter);

// The loop that a split, fuse or rename uses up, and in whose place its results stand.
inline const std::string &loop_replaced_by(const Split &split) {
    return split.split_type == Split::FuseVars ? split.inner : split.old_var;
}

// What a LoopLevel or a Parameter points to, which Halide keeps private.
template<typename Handle>
const void *contents_of(const Handle &handle) {
    static_assert(sizeof handle == sizeof(void *));
    const void *contents = nullptr;
    std::memcpy(&contents, static_cast<const void *>(&handle), sizeof contents);
    return contents;
}

} // namespace hldump::internal
