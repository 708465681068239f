// Runs the camera pipeline on a 75x41 frame from standard input. It is linked both with and
// without hldump.

#include <cstdio>

#include "HalideBuffer.h"
#include "camera.h"

int main() {
    Halide::Runtime::Buffer<uint16_t> raw(75, 41);
    Halide::Runtime::Buffer<uint8_t> rgb(75, 41, 3);
    return std::fread(raw.data(), raw.size_in_bytes(), 1, stdin) == 1 && camera(raw, 64, 512, 384, rgb) == 0 ? 0 : 1;
}
