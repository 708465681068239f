// camera_frames [BLACK_LEVEL]: calls the camera pipeline five times. Each call has its own pixels,
// black level and output region, and an input with mins and padded rows.

#include <cstdlib>

#include "HalideBuffer.h"
#include "camera_instrumented.h"

int main(int argc, char **argv) {
    using Halide::Runtime::Buffer;
    const int black_level = argc > 1 ? std::atoi(argv[1]) : 60;
    Buffer<uint16_t> raw = Buffer<uint16_t>(200, 70).cropped(0, 6, 160).cropped(1, 2, 64);
    for (int frame = 0; frame < 5; frame++) {
        raw.for_each_element([&](int x, int y) { raw(x, y) = (x * 37 + y * y * 5 + frame * 411) % 4096; });
        Buffer<uint8_t> rgb(144, 48 + 2 * frame, 3);
        rgb.set_min(8, 4, 0);
        if (camera_instrumented(raw, black_level + frame, 500, 400, rgb) != 0) {
            return 1;
        }
    }
    return 0;
}
