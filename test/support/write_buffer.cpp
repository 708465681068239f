// Lets a script dump a buffer: write_buffer PATH CODE BITS [--complex] [MIN,EXTENT,STRIDE...]
// The buffer's memory comes on standard input. The exit status is minus what the call returned.

#include <cstdio>

#include "debug_to_file.h"
#include "test_buffer.h"
#ifndef WITHOUT_HLDUMP
#include "hldump.h"
#endif

int main(int argc, char **argv) {
    test::Dims dims;
    for (int i = 4; i < argc; i++) {
        halide_dimension_t dim;
        if (std::sscanf(argv[i], "%d,%d,%d", &dim.min, &dim.extent, &dim.stride) == 3) {
            dims.push_back(dim);
        }
    }
    test::TestBuffer buffer({halide_type_code_t(std::stoi(argv[2])), uint8_t(std::stoi(argv[3]))}, dims);
    if (std::fread(buffer.memory.data, 1, buffer.size, stdin) != buffer.size) {
        return 100;
    }
#ifndef WITHOUT_HLDUMP
    if (argc > 4 && std::string(argv[4]) == "--complex") {
        hldump_options options = HLDUMP_OPTIONS_INIT;
        options.as_complex = 1;
        return hldump_write(argv[1], buffer, &options).code;
    }
#endif
    return -test::debug_to_file(argv[1], buffer);
}
