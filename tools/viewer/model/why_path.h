// Asks why, and gives the answer in the page's terms: each value with the key of its picture.
#pragma once

#include "viewer/model/contents.h"
#include "viewer/parcel.h"

namespace hldump::tool {

// {"steps", "ending"}. The first step is the value itself. Refuses what why refuses.
Json trace(const Subject &subject, const FrameContents &contents, const Entry &entry, const Coord &coord,
           const std::optional<Coord> &iteration);

// The same for the first finding, from as near the output as it is seen to reach. Null if it has no path.
Json first_path(const Subject &subject, const FrameContents &contents, const Annotations &annotations);

} // namespace hldump::tool
