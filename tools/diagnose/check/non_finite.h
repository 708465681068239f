// Finds NaN and Inf, and tells whether those of an input can have caused those of a stage.
#pragma once

#include "diagnose/check/check.h"

namespace hldump::tool {

// Adds the piece's NaN and Inf to those of the stage's other pieces.
void find_non_finite(const Values &piece, Faults &faults);

// A NaN or Inf of the input that the pipeline evidently took in. One that nothing reads is harmless,
// and so is a limit of Inf. `first_bad` is the frame's first stage with a NaN or Inf, or null.
std::optional<NonFinite> guilty_value(const Frame &frame, const Stage &input, const Finding *first_bad);

} // namespace hldump::tool
