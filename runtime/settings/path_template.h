// {n} and {pid} in a path.
#pragma once

#include "../base/byte_writer.h"
#include "../include/hldump.h"

namespace {

inline bool has_call_number(Text path) {
    for (; path.size > 0; path = path.from(1)) {
        if (path.first(3).is("{n}")) {
            return true;
        }
    }
    return false;
}

inline void write_expanded(ByteWriter &out, Text path, uint64_t call) {
    while (path.size > 0) {
        const Text next = path.first(path.first(3).is("{n}") ? 3 : path.first(5).is("{pid}") ? 5 : 1);
        if (next.size == 1) {
            out.text(next);
        } else {
            out.decimal(int64_t(next.size == 3 ? call : hldump_platform_process_id()));
        }
        path = path.from(next.size);
    }
}

} // namespace
