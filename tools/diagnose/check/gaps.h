// The gaps that check finds by itself, beside those of the reader.
#pragma once

#include "diagnose/check/tally.h"

namespace hldump::tool {

// That of most of its undecided values.
std::string undecided_reason(const StageTally &tally);
// Each with its stage's share, and what to do about it.
std::vector<Gap> undecided_gaps(const std::vector<StageTally> &stages);
Gap missing_records_gap(const Frame &frame, const std::string &stage);

// The same shares, of the stages whose undecided values are accepted.
std::vector<std::string> accepted_shares(const std::vector<StageTally> &stages);

// A stage is named with its pipeline where there are several.
bool has_several_pipelines(const std::vector<StageTally> &stages);
std::string tally_name(const StageTally &tally, bool with_pipeline);

} // namespace hldump::tool
