// Chooses what a single file holds, where the server would offer everything.
#pragma once

#include "viewer/model/contents.h"
#include "viewer/parcel.h"

namespace hldump::tool {

struct Choice {                        // NOLINT(bugprone-exception-escape): making a null Json cannot throw
    std::vector<FrameContents> frames; // with their by_frame
    size_t opening_frame = 0;          // an index of the subject's
    std::string opening_key;
    Json path; // from an output to the first finding's origin, or null
};

// Stored stages are all drawn. So are the Funcs and inputs that are named, blamed or on the path,
// and the others of the opening frame while they are cheap and `room` lasts. Refuses a subject with
// nothing to draw.
Choice choose_contents(const Subject &subject, const Annotations &annotations, uint64_t room);

} // namespace hldump::tool
