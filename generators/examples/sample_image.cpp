#include "sample_image.h"

#include <cstdio>
#include <cstdlib>
#include <string>

#include <png.h>

using Halide::Runtime::Buffer;

namespace {

constexpr int smallest_side = 32; // the widest vector that the schedules use

// Colour patches above a grey ramp and a chequerboard.
Buffer<uint8_t> test_chart() {
    Buffer<uint8_t> chart(640, 480, 3);
    chart.for_each_element([&](int x, int y, int c) {
        const int patch = x / 80 + y / 80 * 8;
        const bool border = x % 80 < 6 || y % 80 < 6;
        const int colour = border ? 40 : 50 + (patch * (2 * c + 3) + c * (patch / 5)) % 7 * 30;
        const int chequer = (x / 20 + y / 20) % 2 == 0 ? 220 : 30;
        chart(x, y, c) = uint8_t(y < 320 ? colour : y < 400 ? 20 + x * 235 / 640 : chequer);
    });
    return chart;
}

[[noreturn]] void give_up(const char *path, const std::string &cause) {
    std::fprintf(stderr, "%s: %s\n", path, cause.c_str());
    std::exit(2);
}

} // namespace

Buffer<uint8_t> sample_image(const char *path) {
    if (path == nullptr) {
        return test_chart();
    }
    png_image png = {};
    png.version = PNG_IMAGE_VERSION;
    if (png_image_begin_read_from_file(&png, path) == 0) {
        give_up(path, std::string("cannot read it as a PNG image: ") + png.message);
    }
    if (png.width < smallest_side || png.height < smallest_side) {
        give_up(path, "the image must be at least " + std::to_string(smallest_side) + " pixels wide and high");
    }
    png.format = PNG_FORMAT_RGB;
    png.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;
    auto pixels = Buffer<uint8_t>::make_interleaved(int(png.width), int(png.height), 3);
    const png_color behind_transparency = {0, 0, 0};
    if (png_image_finish_read(&png, &behind_transparency, pixels.data(), 0, nullptr) == 0) {
        give_up(path, png.message);
    }
    return pixels.copy_to_planar();
}
