// The whole runtime, as one translation unit.

#if !defined(HLDUMP_PLATFORM_NONE) && !defined(_FILE_OFFSET_BITS)
#define _FILE_OFFSET_BITS 64
#endif

#include "halide_signature.h"

#if defined(HLDUMP_PLATFORM_NONE)
#include "platform/none.cpp"
#elif defined(HLDUMP_PLATFORM_STDIO)
#include "platform/stdio.cpp"
#else
#include "platform/posix.cpp"
#endif

#include "dump.cpp"

#ifdef HLDUMP_NO_CAPTURE
#include "capture/no_capture.cpp"
#else
#include "capture/capture.cpp"
#endif

#include "plain_dump.cpp"

#include "halide_entry.cpp"
