// Takes the algorithms out of a capture that has been written.
#pragma once

#include <string>

namespace hldump::tool {

// Leaves a capture that has none untouched.
void strip_algorithms(const std::string &path);

} // namespace hldump::tool
