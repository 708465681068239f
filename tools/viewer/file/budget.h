// Shares a page's size among its stages.
#pragma once

#include "viewer/model/contents.h"

namespace hldump::tool {

// All sizes are bytes of the page, were its data not to compress.

// Bounds what is said of the entry, as against its data.
uint64_t text_size(const Entry &entry);
// Before encoding: both sides' elements, and the flags where there can be any.
uint64_t cell_size(const Entry &entry);
uint64_t outlines_size(const Entry &entry);
uint64_t whole_size(const Entry &entry);
// What the entry needs once it is reduced as far as is of any use.
uint64_t least_size(const Entry &entry);

// Drops frames until the rest fit, those without findings first. Returns how many it dropped.
// Refuses a room that the opening frame, given by its index, does not fit.
size_t drop_frames(std::vector<FrameContents> &frames, const Subject &subject, size_t opening, uint64_t room);

// The least steps, in picture order, that leave at most `max_cells` or else as few as they can.
Coord choose_steps(const Box &box, bool has_colour, uint64_t max_cells);

} // namespace hldump::tool
