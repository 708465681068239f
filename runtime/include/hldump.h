/* hldump: writes a halide_buffer_t to a file or a stream, without a heap.
 * This header is C99. Any thread may call any function at any time. */
#ifndef HLDUMP_H
#define HLDUMP_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct halide_buffer_t;

/* ---- Results ---- */

enum hldump_code {
    HLDUMP_OK = 0,
    HLDUMP_BAD_ARGUMENT = 1, /* a path, sink, option or setting */
    HLDUMP_BAD_BUFFER = 2,   /* no data, or a type, rank or extent that makes no sense */
    HLDUMP_UNSUPPORTED = 3,  /* the format cannot hold it, or this build cannot write it */
    HLDUMP_DEVICE_ERROR = 4, /* the copy from the device failed */
    HLDUMP_IO_ERROR = 5
};

typedef struct hldump_status {
    int32_t code;        /* an hldump_code */
    int32_t error;       /* the errno or sink's error, or Halide's code for a device error; else 0 */
    const char *cause;   /* static text; NULL on success */
    const char *warning; /* static text on something the user should know of a success, or NULL */
    const char *path;    /* the caller's own path or name */
} hldump_status;

/* Describes a status in one line, without a newline, cut to fit `size`. Returns `text`. */
const char *hldump_status_text(const hldump_status *status, char *text, size_t size);

/* ---- Sinks ---- */

typedef struct hldump_span {
    const void *data;
    size_t size;
} hldump_span;

/* Each function returns how many bytes it took, which may be fewer than it was offered, or a
 * negated error number. Taking none is an error. Only `write` is required. */
typedef struct hldump_sink {
    void *context;
    /* Appends. */
    int64_t (*write)(void *context, const void *data, size_t size);
    /* Writes at an offset from the dump's first byte. Once a dump has used it, it appends no more.
     * Where the options allow threads, several call it at once. */
    int64_t (*write_at)(void *context, const void *data, size_t size, uint64_t offset);
    /* Appends up to 1024 spans. */
    int64_t (*write_spans)(void *context, const hldump_span *spans, size_t count);
} hldump_sink;

/* ---- Options ---- */

enum hldump_tiff_layout {
    HLDUMP_TIFF_PLANAR = 1,      /* 3 or 4 planes make an RGB page, anything else grey pages */
    HLDUMP_TIFF_INTERLEAVED = 2, /* the same, with the RGB samples interleaved */
    HLDUMP_TIFF_PAGES = 3        /* always grey pages */
};

enum hldump_npy_convention {
    HLDUMP_NPY_NUMPY = 1, /* for NumPy: the shape is reversed */
    HLDUMP_NPY_HALIDE = 2 /* for Halide's load_image and RunGen */
};

enum { HLDUMP_COMPRESS_OFF = -1 };

/* The shape of halide_do_par_for: runs task(user_context, i, closure) for each i in
 * [min, min + size), in any order and on any threads, and returns when all are done. */
typedef int (*hldump_task)(void *user_context, int index, uint8_t *closure);
typedef int (*hldump_parallel_for)(void *user_context, hldump_task task, int min, int size, uint8_t *closure);

/* Start from HLDUMP_OPTIONS_INIT. A zero field means the default, which for `tiff`, `npy`,
 * `compress` and `threads` is the setting of that name. Later versions add fields at the end. */
typedef struct hldump_options {
    size_t struct_size;
    const char *format; /* an extension such as "npy", to use instead of the path's */
    void *scratch;      /* memory to reorder in, instead of the static pool */
    size_t scratch_size;
    void *user_context;               /* for the device copy and parallel_for */
    hldump_parallel_for parallel_for; /* instead of halide_do_par_for; implies two threads */
    int32_t threads;
    int32_t tiff;       /* an hldump_tiff_layout */
    int32_t npy;        /* an hldump_npy_convention */
    int32_t compress;   /* a Deflate level from 1 to 9, or HLDUMP_COMPRESS_OFF */
    int32_t as_complex; /* not 0: dimension 0, of extent 2, holds real and imaginary parts */
    int32_t reserved;   /* 0 */
} hldump_options;

#define HLDUMP_OPTIONS_INIT                                                                                            \
    { sizeof(hldump_options), NULL, NULL, 0, NULL, NULL, 0, 0, 0, 0, 0, 0 }

/* ---- Writing ---- */

/* Replaces the file at `path` atomically. Its extension picks the format. `options` may be NULL.
 * Prints nothing. The buffer changes only if it has to be copied from its device. */
hldump_status hldump_write(const char *path, struct halide_buffer_t *buffer, const hldump_options *options);

/* Sends `sink` the bytes that hldump_write would put in a file called `name`. */
hldump_status hldump_write_to_sink(const hldump_sink *sink, const char *name, struct halide_buffer_t *buffer,
                                   const hldump_options *options);

/* What Func::debug_to_file does, under a name that Halide's runtime does not also define: applies
 * the settings, prints any failure or warning, and returns 0 or one of Halide's error codes. */
int32_t hldump_debug_to_file(void *user_context, const char *path, struct halide_buffer_t *buffer);

/* 1 if halide_debug_to_file leads to hldump in this program, 0 if another definition won. */
int hldump_is_active(void);

/* ---- Settings ---- */

/* Overrides an environment variable such as "HLDUMP_FILTER" with a copy of `value`. NULL goes
 * back to the environment. A bad name or value changes nothing. */
hldump_status hldump_set(const char *name, const char *value);

/* ---- Captures ---- */

/* Ends the current frame of plain debug_to_file calls. Instrumented pipelines count their own. */
void hldump_next_frame(void);

/* Ends any capture and sends the next to `sink` instead of to HLDUMP_CAPTURE. The struct is copied;
 * its context must last until hldump_end_capture has been called and running pipelines return. */
hldump_status hldump_capture_to_sink(const hldump_sink *sink);

/* Ends the capture, once running pipelines return. A program that exits normally need not. Later
 * calls go to a new file beside it, unless hldump_set names the path again. */
void hldump_end_capture(void);

/* ---- Platform hooks ----
 * All are weak: define one to replace it. The four file hooks share the state in hldump_file, so
 * replace those together. Functions that return int return 0 or a positive error number. */

#define HLDUMP_SIZE_UNKNOWN UINT64_MAX

/* Which files a capture must not replace. Where open finds one, it returns EEXIST (17), and the capture
 * tries another name. A hook that ignores this replaces any file. */
enum hldump_keeps {
    HLDUMP_KEEP_OPEN = 1,     /* a capture that is still being written */
    HLDUMP_KEEP_THIS_RUN = 2, /* that, or one written by this run of the program */
    HLDUMP_KEEP_ANY = 3
};

typedef struct hldump_file {
    hldump_sink sink;    /* filled in by open */
    const char *warning; /* a hook may set it, to static text */
    int32_t replaces;    /* set by open where publishing will displace an older file */
    int32_t keeps;       /* given to open: an hldump_keeps for a capture, and 0 for a dump */
    uint64_t state[48];  /* the platform's own */
} hldump_file;

/* Prepares `file`, zeroed but for `keeps`, to take `size` bytes for `path`, which outlives it. */
int hldump_platform_open(hldump_file *file, const char *path, uint64_t size);
/* Puts what was written so far at the path, and leaves the file open for more. */
int hldump_platform_publish(hldump_file *file);
/* Publishes the file, unless that was done, and closes it, even on failure. */
int hldump_platform_close(hldump_file *file);
/* Closes the file and drops it, unless it was published. */
void hldump_platform_discard(hldump_file *file);

const char *hldump_platform_getenv(const char *name);
uint32_t hldump_platform_process_id(void);
/* NULL where the number has no text. */
const char *hldump_platform_error_text(int error);
/* Takes one line with its newline. Used where halide_print is not linked, or might write into a capture. */
void hldump_platform_log(const char *line);
/* `word` starts at 0 and belongs to these two. */
void hldump_platform_lock(uint32_t *word);
void hldump_platform_unlock(uint32_t *word);

#ifdef __cplusplus
}
#endif

#endif
