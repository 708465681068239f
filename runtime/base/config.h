// Compile-time settings. docs/integrating.md lists the ones that users may define.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "linkage.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "hldump writes memory as it is, so like Halide it needs a little-endian target"
#endif

// Keeps a large frame off the stack of callers that do not need it.
#define HLDUMP_NOINLINE __attribute__((noinline))
#define HLDUMP_ALWAYS_INLINE __attribute__((always_inline)) inline

#ifndef HLDUMP_POOL_SLOTS
#ifdef HLDUMP_PLATFORM_NONE
#define HLDUMP_POOL_SLOTS 0
#else
#define HLDUMP_POOL_SLOTS 8
#endif
#endif

#ifndef HLDUMP_POOL_SLOT_BYTES
#define HLDUMP_POOL_SLOT_BYTES (4 << 20)
#endif

namespace {

#ifdef HLDUMP_PLATFORM_NONE
constexpr size_t max_path_bytes = 256;
constexpr size_t max_line_bytes = 256;
constexpr size_t stack_scratch_bytes = 256;
#else
constexpr size_t max_path_bytes = 4096;
constexpr size_t max_line_bytes = 1024;
constexpr size_t stack_scratch_bytes = 2048;
#endif

#ifdef __OPTIMIZE_SIZE__
constexpr bool favours_size = true;
#else
constexpr bool favours_size = false;
#endif

constexpr int max_rank = 16;

} // namespace
