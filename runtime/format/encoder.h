// What a format writes to. A format is one function that lays out its whole file. It runs twice:
// once to measure and to refuse, before the destination is touched, and once to write.
#pragma once

#include "../base/array.h"
#include "../base/status.h"

namespace {

struct FormatOptions {
    int32_t tiff = HLDUMP_TIFF_PLANAR;
    int32_t npy = HLDUMP_NPY_NUMPY;
    int32_t level = 0; // of Deflate; 0 for none
    bool as_complex = false;
};

// The parts of a file that are compressed, each by itself. They lie end to end.
struct Pieces {
    enum class Wrapper { Zlib, ZlibThenFletcher32, Gzip };
    // Asking for a piece's size forgets the one this many before it.
    static constexpr uint32_t remembered = 4096;

    uint64_t count;
    void (*encode)(struct Encoder &, uint64_t index);
    Wrapper wrapper;
};

struct Encoder {
    // Null while measuring, when elements are only counted and pieces are empty.
    struct Backend {
        void (*elements)(Backend &, const Selection &);
        uint64_t (*piece_size)(Backend &, const Pieces &, uint64_t index);
        void (*pieces)(Backend &, const Pieces &);
    };

    const Array &array;
    const FormatOptions &options;
    ByteWriter &out;
    Backend *backend = nullptr;
    hldump_status status = success();
    const char *warning = nullptr; // about a file that is written; one in `status` means that none is
    bool has_pieces = false;
    uint64_t pieces_start = 0;

    bool compresses() const {
        return options.level > 0;
    }

    void elements(const Selection &selection) {
        if (backend != nullptr) {
            backend->elements(*backend, selection);
        } else {
            out.count(selection.size_in_bytes(array));
        }
    }

    uint64_t piece_size(const Pieces &all, uint64_t index) const {
        return backend != nullptr ? backend->piece_size(*backend, all, index) : 0;
    }

    void pieces(const Pieces &all) {
        has_pieces = true;
        pieces_start = out.position();
        if (backend != nullptr) {
            backend->pieces(*backend, all);
        }
    }

    void refuse(const char *cause) {
        status = failure(HLDUMP_UNSUPPORTED, cause);
    }
};

} // namespace
