// Runs the pipeline as three libraries from one generator.

#include "HalideBuffer.h"
#include "ratios_left_alone.h"
#ifndef ONLY_PLAIN
#include "ratios_autoscheduled.h"
#include "ratios_multi_target.h"
#endif

int main() {
    Halide::Runtime::Buffer<float> image(256, 256), result(256, 256);
    image.for_each_element([&](int x, int y) { image(x, y) = float(x + 1); });
#ifdef ONLY_PLAIN
    return ratios_left_alone(image, result);
#else
    return ratios_autoscheduled(image, result) + ratios_left_alone(image, result) + ratios_multi_target(image, result);
#endif
}
