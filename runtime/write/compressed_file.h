// Joins a format to the walker, a compressor and an output. Formats put a piece's size before the
// piece. If the sink can seek, asking for the size writes the piece to its place; if not, the piece
// is compressed once to be measured and again to be written.
#pragma once

#include "../include/hldump_internal.h"
#include "fletcher32.h"
#include "plain_file.h"

namespace {

class CompressingBackend : public PlainBackend {
public:
    CompressingBackend(const Source &from, const FormatOptions &format_options, Output &to, hldump_deflater &codec,
                       Scratch workspace, uint64_t pieces_start)
        : PlainBackend(from, to, workspace), options(format_options), deflater(codec),
          staging(scratch.take(HLDUMP_DEFLATE_BLOCK).data),
          sizes(reinterpret_cast<uint64_t *>(scratch.take(Pieces::remembered * sizeof(uint64_t)).data)),
          piece_buffer(scratch.take(4096)), ahead(to.destination(), scratch.take(buffer_size).data, buffer_size),
          start(pieces_start) {
        piece_size = [](Backend &self, const Pieces &all, uint64_t index) {
            return static_cast<CompressingBackend &>(self).size_of(all, index);
        };
        pieces = [](Backend &self, const Pieces &all) { static_cast<CompressingBackend &>(self).write_pieces(all); };
        if (out.can_seek()) {
            out.skip(0);
            ahead.skip(start);
        }
    }

private:
    static constexpr size_t buffer_size = 256 << 10;

    const FormatOptions &options;
    hldump_deflater &deflater;
    uint8_t *staging;
    uint64_t *sizes;
    Scratch piece_buffer;
    Output ahead; // where pieces go while `out` is still writing their sizes
    uint64_t start;
    uint64_t measured = 0;

    // Of the piece being compressed.
    ByteWriter *destination = nullptr;
    size_t staged = 0;
    bool checksummed = false;
    Fletcher32 checksum;

    uint64_t size_of(const Pieces &all, uint64_t index) {
        for (; measured <= index; measured++) {
            ByteWriter counter;
            sizes[measured % Pieces::remembered] = compress(all, measured, out.can_seek() ? ahead : counter);
        }
        return sizes[index % Pieces::remembered];
    }

    void write_pieces(const Pieces &all) {
        if (out.can_seek()) {
            size_of(all, all.count - 1);
            ahead.adopt_error(out);
            ahead.flush();
            out.adopt_error(ahead);
            out.skip(ahead.position() - start);
            return;
        }
        for (uint64_t index = 0; index < all.count; index++) {
            const uint64_t size = compress(all, index, out);
            const bool remembered = index < measured && index + Pieces::remembered >= measured;
            if (remembered && size != sizes[index % Pieces::remembered]) {
                out.fail(Output::data_changed);
            }
        }
    }

    uint64_t compress(const Pieces &all, uint64_t index, ByteWriter &to) {
        if (!out.ok()) {
            return 0;
        }
        const uint64_t before = to.position();
        destination = &to;
        checksummed = all.wrapper == Pieces::Wrapper::ZlibThenFletcher32;
        checksum = {};
        deflater.begin(&deflater, larger<int>(options.level, 1), all.wrapper == Pieces::Wrapper::Gzip);
        if (deflater.feed == nullptr) {
            out.fail(Output::no_compressor);
            return 0;
        }

        Output plain({this, take, nullptr, nullptr}, piece_buffer.data, piece_buffer.size);
        PlainBackend backend(source, plain, scratch);
        Encoder piece = {source.array, options, plain, &backend};
        all.encode(piece, index);
        plain.flush();
        feed(staging, staged, true);
        if (checksummed) {
            to.u32(checksum.finish());
        }
        out.adopt_error(ahead);
        return to.position() - before;
    }

    // The compressor always gets the same blocks, since its output depends on where they end.
    static int64_t take(void *context, const void *data, size_t size) {
        auto &self = *static_cast<CompressingBackend *>(context);
        const size_t part = smaller<size_t>(size, HLDUMP_DEFLATE_BLOCK - self.staged);
        if (part == HLDUMP_DEFLATE_BLOCK) {
            self.feed(static_cast<const uint8_t *>(data), part, false);
        } else {
            __builtin_memcpy(self.staging + self.staged, data, part);
            self.staged += part;
            if (self.staged == HLDUMP_DEFLATE_BLOCK) {
                self.feed(self.staging, self.staged, false);
            }
        }
        return self.out.ok() && self.ahead.ok() ? int64_t(part) : 0;
    }

    void feed(const uint8_t *data, size_t size, bool last) {
        const auto emit = [](void *context, const uint8_t *bytes, size_t count) {
            auto &self = *static_cast<CompressingBackend *>(context);
            self.destination->bytes(bytes, count);
            if (self.checksummed) {
                self.checksum.add(bytes, count);
            }
        };
        deflater.feed(&deflater, data, size, last, emit, this);
        staged = 0;
    }
};

} // namespace
