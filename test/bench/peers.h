// Other writers. Each gets the strided buffer and does its own reordering.
#pragma once

#include "HalideBuffer.h"
#include "contest.h"

namespace bench {

using Buffer = Halide::Runtime::Buffer<>;

// Memory that the Python peers see too, so that they write the very same buffers.
constexpr size_t arena_size = size_t(1100) << 20;
uint8_t *arena();

// `writer` names a function in python_peers.py. Returns its seconds.
double write_with_python(const std::string &writer, const std::string &path, const Buffer &buffer);

// Those that can write `buffer`, with Halide's two in the given format where they have it.
std::vector<Entrant> peers_for(const Buffer &buffer, const std::string &folder, const std::string &extension,
                               bool over_existing, int rounds);

} // namespace bench
