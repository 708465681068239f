// One stage's part of the page: its description, and as much of its data as there is room for.
#pragma once

#include "viewer/model/contents.h"

namespace hldump::tool {

struct Section {
    std::string html;
    std::string reduction; // what was left out; empty if nothing was
};

// `room` is least_size(entry) or more. `frame` and `place` are the entry's indices in the contents.
Section make_section(Entry entry, size_t frame, size_t place, const DiffOptions &options, uint64_t room);

} // namespace hldump::tool
