// Expands zlib and gzip streams.
#pragma once

#include <functional>

#include "reader/bytes.h"

namespace hldump::tool {

// Deflate cannot shrink anything by more than this.
constexpr uint64_t max_deflate_ratio = 1032;

bool is_gzip(const Bytes &bytes);

// Passes what a zlib or gzip stream holds to `take`, and verifies its checksum. Returns how many
// bytes the stream takes, or nothing if it is cut short or goes on after `enough` bytes have come out.
std::optional<uint64_t> inflate_stream(const Bytes &bytes, const std::function<void(const uint8_t *, size_t)> &take,
                                       uint64_t enough = UINT64_MAX);

} // namespace hldump::tool
