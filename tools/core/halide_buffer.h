// Arrays as Halide's buffers, and back.
#pragma once

#include "HalideRuntime.h"
#include "core/array.h"

namespace hldump::tool {

halide_type_t to_halide_type(Type type);
// Nothing for a handle.
std::optional<Type> from_halide_type(halide_type_t type);

// Refuses an array whose coordinates or strides do not fit Halide's 32 bits.
std::vector<halide_dimension_t> halide_shape(const Array &array);

// A view of the buffer's host memory, which must outlive it.
Array view_of(const halide_buffer_t &buffer);

// A halide_buffer_t over an array's memory, for code that only reads it.
class HalideView {
public:
    explicit HalideView(Array array);
    HalideView(const HalideView &) = delete;
    HalideView &operator=(const HalideView &) = delete;

    halide_buffer_t *get() {
        return &buffer_;
    }

private:
    Array array_;
    std::vector<halide_dimension_t> shape_;
    halide_buffer_t buffer_{};
};

} // namespace hldump::tool
