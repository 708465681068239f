// Sets HLDUMP_HALIDE_MAJOR, which decides the signature of halide_debug_to_file.
#pragma once

#ifndef HLDUMP_HALIDE_MAJOR
#if __has_include("HalideRuntime.h")
#include "HalideRuntime.h"
#ifdef HALIDE_VERSION_MAJOR
#define HLDUMP_HALIDE_MAJOR HALIDE_VERSION_MAJOR
#else
#define HLDUMP_HALIDE_MAJOR 14 // its header does not say
#endif
#else
#define HLDUMP_HALIDE_MAJOR 21 // an older pipeline is told so at its first dump
#endif
#endif
