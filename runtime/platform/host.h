// What the runtime asks of every platform, beside the hooks that a program may replace.
#pragma once

#include "../base/config.h"

namespace {

// Elsewhere halide_print leads to a log of its own, and is the only way to be heard.
#if defined(HLDUMP_PLATFORM_NONE) || defined(__ANDROID__)
constexpr bool has_standard_streams = false;
#else
constexpr bool has_standard_streams = true;
#endif

[[maybe_unused]] constexpr const char *in_place_warning =
    "cannot be replaced atomically here, so it was written in place";

// Not 0 once a dump or a capture has been sent to standard output.
uint32_t standard_output_is_taken;

inline bool names_standard_output(const char *path);
inline bool standard_error_joins_output();
// Differs between the threads that are alive, where the platform can tell them apart.
inline const void *this_thread();

using HalidePrint = void (*)(void *user_context, const char *text);
inline void print_without_dying(HalidePrint print, void *user_context, const char *line);

} // namespace
