// Finds room for decoded and stitched values: on the heap up to a budget, then in temporary files.
#pragma once

#include <cstdint>
#include <memory>

namespace hldump::tool {

// For all that is alive at once. It holds both sides of a diff of 12 million floats, with their masks.
inline uint64_t heap_budget = uint64_t{128} << 20;

// Writable bytes, all 0.
std::shared_ptr<uint8_t> allocate_zeros(uint64_t size);

} // namespace hldump::tool
