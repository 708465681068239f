// Says what a dump holds.
#pragma once

#include "reader/dump.h"

namespace hldump::tool {

// The gaps of each by itself, without those of its parts.
std::vector<Gap> own_gaps(const Frame &frame);
std::vector<Gap> own_gaps(const Frame &frame, const Stage &stage);
// Those of the dump, its frames and their stages.
std::vector<Gap> all_gaps(const Dump &dump);
// The gap that a stage leaves if loading it fails.
Gap unreadable(const Frame &frame, const Stage &stage, const std::string &cause);

// Refuses a dump in which no stage has values, and says why.
void require_values(const Dump &dump);
// The one stage with values. Refuses a dump that has several, and says how to choose.
const Stage &only_stage(const Dump &dump);
// `stage` is one of the dump's own.
const Frame &frame_of(const Dump &dump, const Stage &stage);
size_t count_stages_with_values(const Dump &dump);
// Whether it is a capture with a stored stage that hldump could not record, such as one of pointers.
bool has_uncapturable_stage(const Dump &dump);

// Each name once, in pipeline order.
std::vector<std::string> stage_names(const Dump &dump);
std::vector<std::string> pipeline_names(const Dump &dump);

} // namespace hldump::tool
