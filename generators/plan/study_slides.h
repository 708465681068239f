// Finds the productions that each stage slides across, keeping values from one for the next:
//
//   realize f:
//     for y:                 f.slides = {along y, upwards, across {g}}
//       produce g:       ->
//         produce f
#pragma once

#include "../hooks/rehearsal.h"
#include "plan.h"

namespace hldump::internal {

void study_slides(const Stmt &before_sliding, const Rehearsal &rehearsal, Plan &plan);

} // namespace hldump::internal
