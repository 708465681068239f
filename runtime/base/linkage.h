// How a definition gives way to another of the same name, or takes its place.
#pragma once

#ifdef _WIN32
// The linkers there disagree about weak symbols, but all keep the first of several inline functions.
// Halide's runtime is built that way too, and an ordinary definition would collide with its own.
#ifdef __clang__
#define HLDUMP_STRONG inline __attribute__((used, noinline))
#else
#define HLDUMP_STRONG inline __attribute__((used, noipa))
#pragma GCC diagnostic ignored "-Wsubobject-linkage" // there is only one translation unit
#endif
#ifndef HLDUMP_WEAK
#define HLDUMP_WEAK HLDUMP_STRONG
#endif
#else
#define HLDUMP_STRONG
#endif

#ifndef HLDUMP_WEAK
#define HLDUMP_WEAK __attribute__((weak))
#endif

#define HLDUMP_PUBLIC extern "C" HLDUMP_WEAK
