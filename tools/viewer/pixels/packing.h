// The loops over bytes that make a parcel's blobs.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace hldump::tool {

std::vector<uint8_t> byte_plane_deltas(const std::vector<uint8_t> &elements, size_t element_size);

enum class Effort { quick, thorough };

// Raw deflate, on every core.
std::string deflated(const uint8_t *bytes, size_t size, Effort effort);

void append_base64(std::string &text, const std::string &bytes);

} // namespace hldump::tool
