// Calls halide_debug_to_file as a pipeline from the Halide in use would.
#pragma once

#include "HalideRuntime.h"

namespace test {

inline int debug_to_file(const char *path, halide_buffer_t *buffer) {
#if defined(HALIDE_VERSION_MAJOR) && HALIDE_VERSION_MAJOR >= 18
    return halide_debug_to_file(nullptr, path, buffer);
#else
    const int size_index = __builtin_ctz(buffer->type.bytes());
    const int type_code = buffer->type.code == halide_type_float
                              ? int(buffer->type.bits == 64)
                              : 2 + 2 * size_index + int(buffer->type.code == halide_type_int);
    return halide_debug_to_file(nullptr, path, type_code, buffer);
#endif
}

} // namespace test
