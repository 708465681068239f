// Walks a tar's regular files in place, as far as they are whole.
#pragma once

#include <functional>
#include <string>

#include "reader/bytes.h"

namespace hldump::tool {

constexpr size_t tar_block_size = 512;

bool is_tar(const Bytes &bytes);

struct TarEnd {
    bool closed = false; // the zero blocks that end a tar are there
    std::string damage;  // why the walk stopped inside a member, if it did
};

using TarVisitor = std::function<void(std::string_view name, uint64_t offset, uint64_t size)>;
TarEnd walk_tar(const Bytes &bytes, const TarVisitor &visit);

// Fills in the checksum of a header block.
void seal_tar_header(uint8_t *header);
// A whole member, for a name of up to 100 bytes.
std::string tar_member(std::string_view name, std::string_view content);

} // namespace hldump::tool
