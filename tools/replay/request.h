// A replay program's command line.
#pragma once

#include <map>

#include "reader/select.h"

namespace hldump::tool {

using Assignments = std::map<std::string, std::string>;

struct ReplayRequest {
    std::string input, capture;
    Selection selection;
    Assignments replacements, outputs;
};

// Gives nothing once it has printed the help.
std::optional<ReplayRequest> parse_request(int argc, char **argv, const std::string &pipeline);

} // namespace hldump::tool
