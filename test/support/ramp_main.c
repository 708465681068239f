/* Runs the ramp pipeline. The macros below add to what it does. */

#include <stdio.h>

#include "HalideRuntime.h"
#ifndef WITHOUT_HLDUMP
#include "hldump.h"
#endif

int ramp(int32_t offset, halide_buffer_t *doubled);
int second_ramp(int32_t offset, halide_buffer_t *doubled);

int main(void) {
    static uint16_t values[3][8][40];
    halide_dimension_t shape[] = {{0, 40, 1, 0}, {0, 8, 40, 0}, {0, 3, 320, 0}};
    halide_buffer_t doubled = {0};
    doubled.host = (uint8_t *)values;
    doubled.type.code = halide_type_uint;
    doubled.type.bits = 16;
    doubled.type.lanes = 1;
    doubled.dimensions = 3;
    doubled.dim = shape;

    int error = ramp(7, &doubled);
#ifdef SECOND_PIPELINE
    error = error || second_ramp(7, &doubled);
#endif
#ifdef DUMP_OUTPUT
    if (doubled.flags & halide_buffer_flag_device_dirty) {
        printf("on the device\n");
    }
    error = error || hldump_debug_to_file(NULL, DUMP_OUTPUT, &doubled);
#endif
#ifndef WITHOUT_HLDUMP
    printf(hldump_is_active() ? "active\n" : "not active\n");
#endif
    return error != 0;
}
