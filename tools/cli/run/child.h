// Runs a program as if the tool were not there: it gets the tool's streams, and its signals.
#pragma once

#include <string>
#include <vector>

namespace hldump::tool {

struct Ending {
    int status = 0;              // as wait() gives it
    bool left_processes = false; // some that it started still run, two seconds later
};

Ending run_child(const std::vector<std::string> &command);

// "ended with status 3"
std::string ending_text(int wait_status);

// Ends this process as that status says that the child ended.
[[noreturn]] void end_like(int wait_status);

} // namespace hldump::tool
