// The memory of one compression, and what each library has to provide.
#pragma once

#include <zlib.h>
#ifdef HLDUMP_HAVE_ISAL
#include <isa-l/igzip_lib.h>

#include "side_stack.h"
#endif

#include "hldump_internal.h"

namespace {

using Emit = void (*)(void *context, const uint8_t *data, size_t size);

struct Deflater : hldump_deflater {
    uint32_t lock;
    // Only one library is in use at a time.
    union {
        z_stream zlib;
#ifdef HLDUMP_HAVE_ISAL
        isal_zstream isal;
#endif
    };
#ifdef HLDUMP_HAVE_ISAL
    SideStack isal_stack;
#endif
    size_t arena_used;
    alignas(64) uint8_t arena[512 << 10]; // zlib takes 262 KiB, and ISA-L 276
    alignas(64) uint8_t output[HLDUMP_DEFLATE_BLOCK];
    alignas(64) uint8_t runtime_memory[HLDUMP_DEFLATE_WORKSPACE];
};

inline void feed_zlib(hldump_deflater *base, const uint8_t *data, size_t size, int last, Emit emit, void *context) {
    Deflater &self = *static_cast<Deflater *>(base);
    z_stream &stream = self.zlib;
    stream.next_in = const_cast<uint8_t *>(data);
    stream.avail_in = uInt(size);
    do {
        stream.next_out = self.output;
        stream.avail_out = sizeof self.output;
        deflate(&stream, last != 0 ? Z_FINISH : Z_NO_FLUSH);
        emit(context, self.output, sizeof self.output - stream.avail_out);
    } while (stream.avail_out == 0);
}

inline void begin_zlib(Deflater &self, int level, bool gzip) {
    self.arena_used = 0;
    self.zlib = {};
    self.zlib.opaque = &self;
    self.zlib.zalloc = [](void *opaque, uInt count, uInt size) -> void * {
        Deflater &owner = *static_cast<Deflater *>(opaque);
        const size_t start = owner.arena_used;
        owner.arena_used += (size_t(count) * size + 63) / 64 * 64;
        return owner.arena_used <= sizeof owner.arena ? owner.arena + start : nullptr;
    };
    self.zlib.zfree = [](void *, void *) {};
    const bool started = deflateInit2(&self.zlib, level, Z_DEFLATED, gzip ? 31 : 15, 8, Z_DEFAULT_STRATEGY) == Z_OK;
    self.feed = started ? feed_zlib : nullptr;
}

#ifdef HLDUMP_HAVE_ISAL

inline void feed_isal(hldump_deflater *base, const uint8_t *data, size_t size, int last, Emit emit, void *context) {
    Deflater &self = *static_cast<Deflater *>(base);
    isal_zstream &stream = self.isal;
    stream.next_in = const_cast<uint8_t *>(data);
    stream.avail_in = uint32_t(size);
    stream.end_of_stream = last != 0;
    do {
        stream.next_out = self.output;
        stream.avail_out = sizeof self.output;
        self.isal_stack.run([](void *state) { isal_deflate(static_cast<isal_zstream *>(state)); }, &stream);
        emit(context, self.output, sizeof self.output - stream.avail_out);
    } while (last != 0 ? stream.internal_state.state != ZSTATE_END : stream.avail_in > 0);
}

inline void begin_isal(Deflater &self, bool gzip) {
    static_assert(ISAL_DEF_LVL1_DEFAULT <= sizeof self.arena);
    isal_deflate_init(&self.isal);
    self.isal.level = 1;
    self.isal.level_buf = self.arena;
    self.isal.level_buf_size = ISAL_DEF_LVL1_DEFAULT;
    self.isal.gzip_flag = gzip ? IGZIP_GZIP : IGZIP_ZLIB;
    self.feed = feed_isal;
}

#endif

} // namespace
