/* Runs the camera example on noise that is the same on every machine. */

#include "HalideRuntime.h"

int camera(halide_buffer_t *raw, uint16_t black_level, uint16_t red_gain, uint16_t blue_gain, halide_buffer_t *rgb);

enum { width = 203, height = 61 };

int main(void) {
    static uint16_t raw_values[width * height];
    static uint8_t rgb_values[width * height * 3];
    for (uint32_t i = 0; i < width * height; i++) {
        raw_values[i] = (uint16_t)(i * 2654435761U >> 20);
    }
    halide_dimension_t shape[] = {{0, width, 1, 0}, {0, height, width, 0}, {0, 3, width * height, 0}};
    halide_buffer_t raw = {0, 0, (uint8_t *)raw_values, 0, {halide_type_uint, 16, 1}, 2, shape, 0};
    halide_buffer_t rgb = {0, 0, rgb_values, 0, {halide_type_uint, 8, 1}, 3, shape, 0};
    return camera(&raw, 64, 512, 384, &rgb) != 0;
}
