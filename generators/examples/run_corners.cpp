// run_corners [--bug] [image.png]: runs the instrumented corner detector on the image's green
// channel. Set HLDUMP_CAPTURE to record it.

#include <string>

#include "corners_instrumented.h"
#include "corners_with_bug.h"
#include "sample_image.h"

using Halide::Runtime::Buffer;

int main(int argc, char **argv) {
    const bool with_bug = argc > 1 && std::string(argv[1]) == "--bug";
    Buffer<uint8_t> image = sample_image(argv[with_bug ? 2 : 1]).sliced(2, 1);

    // A dead pixel, darker than the black level.
    const float black_level = 16;
    image(image.width() / 3, image.height() / 4) = 0;

    Buffer<float> response(image.width(), image.height());
    return (with_bug ? corners_with_bug : corners_instrumented)(image, black_level, response) == 0 ? 0 : 1;
}
