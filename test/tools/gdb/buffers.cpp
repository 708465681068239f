// Holds buffers of many layouts when it aborts, for gdb to save. It does not link hldump.
// Each element is x + 10 * y + 100 * c.

#include <cstdlib>

#include "HalideBuffer.h"

using Halide::Runtime::Buffer;

namespace {

template<typename T>
Buffer<T> filled(Buffer<T> buffer) {
    buffer.for_each_element([&](const int *at) {
        const int rank = buffer.dimensions();
        const int value = (rank > 0 ? at[0] : 7) + (rank > 1 ? 10 * at[1] : 0) + (rank > 2 ? 100 * at[2] : 0);
        buffer(at) = T(value);
    });
    return buffer;
}

[[gnu::noinline]] void stop([[maybe_unused]] const halide_buffer_t *pointer,
                            [[maybe_unused]] const Buffer<float> &reference) {
    std::abort();
}

} // namespace

int main() {
    Buffer<float> dense = filled(Buffer<float>(5, 4));
    Buffer<int16_t> cropped = filled(Buffer<int16_t>(9, 8).translated({-3, -2})).cropped({{-1, 4}, {2, 3}});
    Buffer<uint8_t> interleaved = filled(Buffer<uint8_t>::make_interleaved(6, 5, 3));
    Buffer<> untyped = filled(Buffer<int64_t>(3, 2, 2));
    Buffer<double> scalar = filled(Buffer<double>::make_scalar());
    Buffer<bool> truth = filled(Buffer<bool>(3, 2));
    Buffer<float> empty(0, 3);

    halide_dimension_t backwards[] = {{0, 5, -1}, {0, 4, -5}};
    Buffer<float> flipped(&dense(4, 3), 2, backwards);
    halide_dimension_t repeating[] = {{0, 3, 0}, {0, 4, 5}};
    Buffer<float> broadcast(dense.data(), 2, repeating);
    uint16_t one_and_minus_two[] = {0x3f80, 0xc000};
    Buffer<> bfloat(halide_type_t(halide_type_bfloat, 16), one_and_minus_two, 2);

    // More than is read in one piece.
    Buffer<uint32_t> large(2200, 2000);
    for (uint32_t i = 0, *data = large.data(); i < 2200 * 2000; i++) {
        data[i] = i;
    }
    large.crop(0, 1, 2198);

    Buffer<float> unallocated(nullptr, 5, 4);
    [[maybe_unused]] halide_buffer_t on_device = *dense.raw_buffer(), dangling = *dense.raw_buffer();
    on_device.set_device_dirty(true);
    dangling.host = reinterpret_cast<uint8_t *>(64);
    stop(dense.raw_buffer(), dense);
}
