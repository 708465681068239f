// Runs a program as if the tool were not there: it gets the tool's streams, and its signals.
#pragma once

#include <string>
#include <vector>

namespace hldump::tool {

// Returns its wait status.
int run_child(const std::vector<std::string> &command);

// Ends this process as that status says that the child ended.
[[noreturn]] void end_like(int wait_status);

} // namespace hldump::tool
