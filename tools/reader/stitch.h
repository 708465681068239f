// Joins a stage's records into arrays.
#pragma once

#include "reader/dump.h"

namespace hldump::tool {

// Stitches the records over their bounding box. Where they overlap, the last one wins.
Values load(const Stage &stage);
// The region of each record, in the order written.
std::vector<Box> outlines(const Stage &stage);

} // namespace hldump::tool
