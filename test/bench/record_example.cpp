// record_example camera|corners WIDTH HEIGHT: calls an instrumented example once, on a noisy pattern.

#include <cstdlib>
#include <random>
#include <string_view>

#include "HalideBuffer.h"
#include "camera_instrumented.h"
#include "corners_instrumented.h"

using Halide::Runtime::Buffer;

namespace {

template<typename T>
Buffer<T> pattern(int width, int height, int levels) {
    Buffer<T> image(width, height);
    std::minstd_rand random;
    image.for_each_element([&](int x, int y) {
        const int shade = (x / 50 + y / 70 * 3) % 15;
        image(x, y) = static_cast<T>(shade * levels / 16 + random() % (levels / 8));
    });
    return image;
}

} // namespace

int main(int argc, char **argv) {
    if (argc != 4) {
        return 2;
    }
    const int width = std::atoi(argv[2]), height = std::atoi(argv[3]);
    if (std::string_view(argv[1]) == "camera") {
        return camera_instrumented(pattern<uint16_t>(width, height, 4096), 64, 512, 384,
                                   Buffer<uint8_t>(width, height, 3));
    }
    return corners_instrumented(pattern<uint8_t>(width, height, 256), 16, Buffer<float>(width, height));
}
