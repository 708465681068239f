// Maps a whole input, be it a file, a pipe or what a gzip stream holds.
#pragma once

#include <string>

#include "reader/bytes.h"
#include "reader/gap.h"

namespace hldump::tool {

struct File {
    Bytes bytes;
    std::string path;          // opens the same bytes, for libraries that want a path
    bool temporary = true;     // the file behind that path has no name of its own
    bool gzip_was_cut = false; // the bytes are what a truncated gzip stream held
    std::vector<Gap> gaps{};   // of the gzip file around the bytes
};

// Maps a file. A pipe, or "-" for standard input, goes through a temporary file.
File map_file(const std::string &path);

// Expands gzip content into a temporary file, and maps that. It may stop after `enough` bytes.
File expand_gzip(const Bytes &bytes, uint64_t enough = UINT64_MAX);

// The gap that any bytes from `end` on make, unless they are only padding. `what` ends there.
std::optional<Gap> gap_after(const Bytes &bytes, uint64_t end, std::string_view what);

} // namespace hldump::tool
