// The two functions of Halide's runtime that are used where they are linked.
#pragma once

#include "../include/hldump.h"

extern "C" {
__attribute__((weak)) void halide_print(void *user_context, const char *text);
__attribute__((weak)) int halide_do_par_for(void *user_context, hldump_task task, int min, int size, uint8_t *closure);
}

namespace {

// Each is null if it is not.
inline auto linked_halide_print() {
    return &halide_print;
}

inline hldump_parallel_for linked_halide_parallel_for() {
    return &halide_do_par_for;
}

} // namespace
