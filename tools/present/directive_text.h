// Directives as they are shown, each beside its source line.
#pragma once

#include "ir/print_schedule.h"
#include "present/json.h"

namespace hldump::tool {

// "f.parallel(y);  // blur.cpp:40", with the comments in one column. The last says how many more there are,
// if there are more than `limit`.
std::vector<std::string> directives_as_code(const std::vector<ir::DirectiveLine> &directives, size_t limit = SIZE_MAX);

// {"stage", "text", "source"} for each.
Json directives_json(const std::vector<ir::DirectiveLine> &directives);

// In a finding's text.
constexpr size_t max_listed_directives = 16;

} // namespace hldump::tool
