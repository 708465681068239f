// Notices a file that is cut short while it is mapped. Its lost pages then raise SIGBUS, and the rest
// of its last page reads as zeros.
#pragma once

#include <string>

#include "reader/bytes.h"

namespace hldump::tool {

// From now on, for the whole process. Only a program's main() should call this.
void watch_mapped_files();

// An owner for a whole file's bytes. Their own must keep the descriptor open.
std::shared_ptr<const void> watched(const Bytes &bytes, int descriptor, const std::string &path);

// Says which file has shrunk while it was mapped, or nothing if none has.
std::string shrunken_file_text();

} // namespace hldump::tool
