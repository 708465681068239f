// A production's marker names its realization's as its parent. Halide stops cancelling terms in
// bounds at such a link inside a loop, and allocations come out larger.
#pragma once

#include "halide_version.h"

namespace hldump::internal {

// Arranges for those links to be cut once `copies` are traced, except where the user traces.
// `scheduled` has the same Funcs with their loop levels locked.
void cut_marker_links(const Environment &copies, const Environment &scheduled, const Target &target);

} // namespace hldump::internal
