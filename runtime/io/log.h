// One-line messages for the user.
#pragma once

#include "../base/status.h"
#include "halide_runtime.h"

namespace {

inline void describe(ByteWriter &out, const hldump_status &status, size_t room) {
    const bool from_system = status.code == HLDUMP_IO_ERROR && status.error > 0;
    describe(out, status, from_system ? hldump_platform_error_text(status.error) : nullptr, room);
}

// `path` may be null.
inline void note_destination(const char *path) {
    if (has_standard_streams && path != nullptr && names_standard_output(path)) {
        __atomic_store_n(&standard_output_is_taken, 1, __ATOMIC_RELAXED);
    }
}

// Not 0 while a capture goes to a sink, which may well lead to standard output.
uint32_t has_capture_sink;

// Standard error is for news of the process as a whole, which has no place in a program's own output.
enum class Channel { HalidePrint, StandardError };

// Halide prints to standard output, where a line would corrupt a capture.
inline void print_line(void *user_context, Channel channel, const char *line) {
    HalidePrint print = linked_halide_print();
    if (has_standard_streams) {
        note_destination(hldump_platform_getenv("HLDUMP_CAPTURE"));
        const bool is_taken = __atomic_load_n(&standard_output_is_taken, __ATOMIC_RELAXED) != 0;
        if (is_taken && standard_error_joins_output()) {
            return;
        }
        if (is_taken || channel == Channel::StandardError ||
            __atomic_load_n(&has_capture_sink, __ATOMIC_RELAXED) != 0) {
            print = nullptr;
        }
    }
    if (print != nullptr) {
        print_without_dying(print, user_context, line);
    } else {
        hldump_platform_log(line);
    }
}

template<typename Write>
HLDUMP_NOINLINE void log_line(void *user_context, Channel channel, Write write) {
    char line[max_line_bytes];
    ByteWriter out(line, sizeof line - 2);
    out.text("hldump: ");
    write(out);
    line[out.held().size] = '\n';
    line[out.held().size + 1] = 0;
    print_line(user_context, channel, line);
}

// A tiled stage dumps once for each tile, and one warning is enough. Recent keys are remembered.
inline bool is_first_warning(uint64_t key) {
    static uint32_t seen[32];
    static uint32_t next;
    const uint32_t short_key = uint32_t(key ^ key >> 32) | 1;
    for (uint32_t &entry : seen) {
        if (__atomic_load_n(&entry, __ATOMIC_RELAXED) == short_key) {
            return false;
        }
    }
    const uint32_t slot = __atomic_fetch_add(&next, 1, __ATOMIC_RELAXED) % 32;
    __atomic_store_n(&seen[slot], short_key, __ATOMIC_RELAXED);
    return true;
}

// Prints a failure, or a warning that is new for its path.
inline void report(void *user_context, const hldump_status &status) {
    const Text path = status.path != nullptr ? status.path : "";
    if (failed(status) || (status.warning != nullptr && is_first_warning(path.hash() + uintptr_t(status.warning)))) {
        log_line(user_context, Channel::HalidePrint, [&](ByteWriter &out) { describe(out, status, max_line_bytes); });
    }
}

} // namespace
