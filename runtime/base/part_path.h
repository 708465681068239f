// A capture that finds its path taken goes to a numbered part beside it.
#pragma once

#include "byte_writer.h"

namespace {

constexpr uint32_t first_part = 2;

// run.tar becomes run.hldump-2.tar.
inline void write_part_path(ByteWriter &out, Text path, uint32_t number) {
    const Text stem = without_extension(path);
    out.text(stem);
    out.text(".hldump-");
    out.decimal(number);
    out.text(path.from(stem.size));
}

// Calls exists(part's path) in order, until the parts have run out. Processes that race leave numbers unused.
template<typename Exists>
HLDUMP_NOINLINE void for_each_part(Text path, Exists exists) {
    char part[max_path_bytes];
    for (uint32_t number = first_part, missing = 0; missing < 64; number++) {
        ByteWriter out(part, sizeof part);
        write_part_path(out, path, number);
        missing = out.position() < sizeof part && exists(out.terminated()) ? 0 : missing + 1;
    }
}

} // namespace
