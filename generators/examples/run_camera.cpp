// run_camera [image.png]: photographs the image with a simulated sensor and develops the frame.
// Nothing here asks for the dumps; the generator's debug_to_file calls make them.

#include <cstdio>

#include "camera.h"
#include "hldump.h"
#include "sample_image.h"

using Halide::Runtime::Buffer;

int main(int argc, char **argv) {
    if (hldump_is_active() == 0) {
        std::fprintf(stderr, "Halide's own halide_debug_to_file won the link\n");
        return 2;
    }
    const Buffer<uint8_t> scene = sample_image(argc > 1 ? argv[1] : nullptr);

    const uint16_t black_level = 64, gains[] = {512, 256, 384};
    Buffer<uint16_t> raw(scene.width(), scene.height());
    raw.for_each_element([&](int x, int y) {
        const int c = x % 2 + y % 2;
        raw(x, y) = uint16_t(black_level + scene(x, y, c) * scene(x, y, c) * 15 / gains[c]);
    });

    Buffer<uint8_t> rgb(scene.width(), scene.height(), 3);
    return camera(raw, black_level, gains[0], gains[2], rgb) == 0 ? 0 : 1;
}
