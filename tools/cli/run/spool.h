// Finishes the capture of a process that died, from the spool that it left.
#pragma once

#include <filesystem>

namespace hldump::tool {

// If the disk has no room, the capture is left unfinished, which is a gap.
void finish_from_spool(const std::filesystem::path &capture, const std::filesystem::path &spool);

} // namespace hldump::tool
