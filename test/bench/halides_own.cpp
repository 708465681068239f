// Halide's own writer, in a shared library of its own so that hldump does not displace it.

#include "support/debug_to_file.h"

extern "C" int halides_own_debug_to_file(const char *path, halide_buffer_t *buffer) {
    return test::debug_to_file(path, buffer);
}
