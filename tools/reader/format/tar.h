// Walks a tar's regular files in place, as far as they are whole.
#pragma once

#include <functional>
#include <string>

#include "reader/file.h"

namespace hldump::tool {

constexpr size_t tar_block_size = 512;

bool is_tar(const Bytes &bytes);

// Returns false to stop the walk.
using TarVisitor = std::function<bool(std::string_view name, uint64_t offset, uint64_t size)>;
// Returns what it could not walk. After a damaged header, it goes on from the next whole one.
std::vector<Gap> walk_tar(const Bytes &bytes, const TarVisitor &visit);

// Fills in the checksum of a header block.
void seal_tar_header(uint8_t *header);
// A whole member. The default kind is a regular file.
std::string tar_member(std::string_view name, std::string_view content, char kind = '0');

} // namespace hldump::tool
