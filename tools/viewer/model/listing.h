// What the page is told before it loads any values, by the file and by the server alike.
#pragma once

#include "present/json.h"
#include "viewer/model/contents.h"
#include "viewer/parcel.h"

namespace hldump::tool {

// `frame` and `place` are the entry's positions in the page.
Json listing_json(const Entry &entry, size_t frame, size_t place);

// A line of the page's menu of frames.
Json frame_json(const Subject &subject, const Annotations &annotations, size_t frame, bool is_empty);

// The header and the colours.
Json summary_json(const Subject &subject, const Annotations &annotations);

// Where the page opens. `frame` is the entry's frame's position in the page.
Json opening_json(const Entry &entry, size_t frame, const Annotations &annotations);

// The page's HTML, before and after the place for its parcels.
std::pair<std::string, std::string> page_halves();

// The library that lays out the graph.
std::string layout_parcel();

} // namespace hldump::tool
