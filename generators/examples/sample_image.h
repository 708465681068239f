// The picture that the example programs start from.
#pragma once

#include <cstdint>

#include "HalideBuffer.h"

// Planar 8-bit RGB: the image at `path`, or a test chart if that is null. Exits with a message if
// the image cannot be used.
Halide::Runtime::Buffer<uint8_t> sample_image(const char *path);
