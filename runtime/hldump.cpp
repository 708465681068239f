// The whole runtime, as one translation unit.

#if !defined(HLDUMP_PLATFORM_NONE) && !defined(_FILE_OFFSET_BITS)
#define _FILE_OFFSET_BITS 64
#endif

#if defined(_WIN32) && !defined(_CRT_SECURE_NO_WARNINGS)
#define _CRT_SECURE_NO_WARNINGS
#endif

#include "halide_signature.h"

#if defined(HLDUMP_PLATFORM_NONE)
#include "platform/none.cpp"
#elif defined(HLDUMP_PLATFORM_STDIO) || defined(_WIN32)
#include "platform/stdio.cpp"
#else
#include "platform/posix.cpp"
#endif

// Clang's -Os still inlines enough to add a quarter to the size.
#if defined(__clang__) && defined(__OPTIMIZE_SIZE__) && defined(HLDUMP_PLATFORM_NONE)
#define HLDUMP_SMALLEST
#pragma clang attribute push(__attribute__((minsize)), apply_to = function)
#endif

#include "dump.cpp"

#ifdef HLDUMP_NO_CAPTURE
#include "capture/no_capture.cpp"
#else
#include "capture/capture.cpp"
#endif

#include "plain_dump.cpp"

#include "halide_entry.cpp"

#ifdef HLDUMP_SMALLEST
#pragma clang attribute pop
#endif
