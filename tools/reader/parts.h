// A run that finds "run.tar" taken by itself goes on in "run.hldump-2.tar", and so on.
#pragma once

#include <filesystem>
#include <map>

namespace hldump::tool {

std::filesystem::path part_path(const std::filesystem::path &first, int64_t number);

// Those that exist, by number.
std::map<int64_t, std::filesystem::path> later_parts(const std::filesystem::path &first);

} // namespace hldump::tool
