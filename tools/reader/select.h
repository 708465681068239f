// Picks frames and stages out of a dump.
#pragma once

#include "reader/lookup.h"
#include "reader/names.h"
#include "reader/stitch.h"

namespace hldump::tool {

// An empty field selects everything.
struct Selection {
    std::vector<std::string> stages; // names or shell patterns
    std::optional<int64_t> frame;
    std::string pipeline;
};

// Drops the rest of the dump. Refuses a selection that matches nothing, and says what there is.
void select(Dump &dump, const Selection &selection);
// Drops only the gaps that stand for arrays which the patterns do not pick.
void select_gaps(Dump &dump, const std::vector<std::string> &patterns);

} // namespace hldump::tool
