/* Calls between hldump's own parts. Programs use hldump.h instead. */
#ifndef HLDUMP_INTERNAL_H
#define HLDUMP_INTERNAL_H

#include "hldump.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- From the runtime to hldump::compress ---- */

enum {
    HLDUMP_DEFLATE_BLOCK = 256 << 10,
    HLDUMP_DEFLATE_WORKSPACE = 2 << 20,
};

/* One compressor and its memory, used by one thread. */
typedef struct hldump_deflater {
    /* Aligned to 64 bytes, for the runtime's own use. */
    uint8_t *workspace;
    /* Starts a zlib or a gzip stream and sets `feed`, to NULL on failure. */
    void (*begin)(struct hldump_deflater *, int level, int gzip);
    /* Takes up to HLDUMP_DEFLATE_BLOCK bytes, and hands what comes of them to `emit`. */
    void (*feed)(struct hldump_deflater *, const uint8_t *data, size_t size, int last,
                 void (*emit)(void *context, const uint8_t *data, size_t size), void *context);
    void (*release)(struct hldump_deflater *);
} hldump_deflater;

/* Waits for a free one. The runtime's weak definition returns NULL. */
hldump_deflater *hldump_acquire_deflater(void);

#ifdef __cplusplus
}
#endif

#endif
