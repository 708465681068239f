// TIFF and BigTIFF: a header, one directory for each page, then every strip in one run. A strip is
// a whole plane, or a whole interleaved page.
#pragma once

#include "encoder.h"

namespace {

enum TiffFieldType : uint16_t { tiff_ascii = 2, tiff_short = 3, tiff_long = 4, tiff_rational = 5, tiff_long8 = 16 };

struct TiffLayout {
    const ElementType &type;
    int samples; // in a pixel
    bool interleaved;
    int strips_per_page;
    uint64_t pages, strip_size;
    bool big = false;

    TiffLayout(const Array &array, const FormatOptions &options) : type(without_halves(array.type)) {
        const uint64_t planes = array.count(2);
        const bool rgb = array.rank == 3 && (planes == 3 || planes == 4) && options.tiff != HLDUMP_TIFF_PAGES;
        samples = rgb ? int(planes) : 1;
        interleaved = rgb && options.tiff == HLDUMP_TIFF_INTERLEAVED;
        strips_per_page = interleaved ? 1 : samples;
        pages = rgb ? 1 : planes;
        strip_size = uint64_t(array.extent_or_1(0)) * array.extent_or_1(1) * type.size * (interleaved ? samples : 1);
    }

    size_t offset_size() const {
        return big ? 8 : 4;
    }
};

// tifffile takes the array's shape from this.
inline void write_tiff_description(ByteWriter &out, const Array &array, bool interleaved) {
    out.text("{\"shape\": [");
    if (interleaved) {
        const int32_t shape[] = {array.extent[1], array.extent[0], array.extent[2]};
        out.decimals(shape, 3, ", ");
    } else {
        out.decimals(array.extent, array.rank, ", ", -1);
    }
    out.text("], \"halide_min\": [");
    out.decimals(array.min, array.rank, ", ");
    out.text("], \"halide_type\": \"");
    out.text(array.type.name);
    out.bytes("\"}", 3);
}

// A directory is its entries, then the values that are too long for them. So its fields are gone
// through twice, and this writes one part or the other.
struct TiffFieldWriter {
    ByteWriter &out;
    size_t offset_size;
    uint64_t long_values_at;
    bool entries;

    // Returns whether the value's `size` bytes are due now, to be followed by end().
    bool begin(uint16_t tag, TiffFieldType type, uint64_t count, uint64_t size) {
        if (entries) {
            out.u16(tag);
            out.u16(type);
            out.number(count, offset_size);
            if (size > offset_size) {
                out.number(long_values_at, offset_size);
                long_values_at += round_up(size, 2);
            }
        }
        return entries == (size <= offset_size);
    }
    void end(uint64_t size) {
        out.fill(0, entries ? offset_size - size : size % 2);
    }

    // `step` is 0 to repeat one value.
    HLDUMP_NOINLINE void numbers(uint16_t tag, TiffFieldType type, const uint64_t *values, int count, int step) {
        const size_t size = type == tiff_short ? 2 : type == tiff_long ? 4 : 8;
        if (begin(tag, type, count, count * size)) {
            for (int i = 0; i < count; i++) {
                out.number(values[i * step], size);
            }
            end(count * size);
        }
    }
    HLDUMP_NOINLINE void number(uint16_t tag, TiffFieldType type, uint64_t value, int count = 1) {
        numbers(tag, type, &value, count, 0);
    }
};

struct TiffPage {
    bool first, last;
    uint64_t strip_offset[4], strip_size[4];
};

inline void write_tiff_fields(TiffFieldWriter &field, const Encoder &file, const TiffLayout &layout,
                              const TiffPage &page) {
    const TiffFieldType offset_type = layout.big ? tiff_long8 : tiff_long;
    const uint64_t one_over_one = uint64_t(1) << 32 | 1;
    const int32_t height = file.array.extent_or_1(1);
    const int sample_format = layout.type.is_float() ? 3 : layout.type.kind == Kind::Int ? 2 : 1;

    field.number(256, tiff_long, file.array.extent_or_1(0));             // ImageWidth
    field.number(257, tiff_long, height);                                // ImageLength
    field.number(258, tiff_short, layout.type.size * 8, layout.samples); // BitsPerSample
    field.number(259, tiff_short, file.compresses() ? 8 : 1);            // Compression: Deflate or none
    field.number(262, tiff_short, layout.samples > 1 ? 2 : 1);           // Photometric: RGB or grey
    if (page.first) {
        const auto description = [&](ByteWriter &out) { write_tiff_description(out, file.array, layout.interleaved); };
        const uint64_t size = measure(description);
        if (field.begin(270, tiff_ascii, size, size)) { // ImageDescription
            description(field.out);
            field.end(size);
        }
    }
    field.numbers(273, offset_type, page.strip_offset, layout.strips_per_page, 1); // StripOffsets
    field.number(277, tiff_short, layout.samples);                                 // SamplesPerPixel
    field.number(278, tiff_long, height);                                          // RowsPerStrip
    field.numbers(279, offset_type, page.strip_size, layout.strips_per_page, 1);   // StripByteCounts
    field.number(282, tiff_rational, one_over_one);                                // XResolution
    field.number(283, tiff_rational, one_over_one);                                // YResolution
    field.number(284, tiff_short, layout.strips_per_page > 1 ? 2 : 1);             // PlanarConfiguration
    field.number(296, tiff_short, 1);                                              // ResolutionUnit: none
    if (layout.samples == 4) {
        field.number(338, tiff_short, 0); // ExtraSamples: not alpha, which readers would apply
    }
    field.number(339, tiff_short, sample_format, layout.samples); // SampleFormat
}

inline void write_tiff_directory(ByteWriter &out, const Encoder &file, const TiffLayout &layout, const TiffPage &page) {
    const size_t offset_size = layout.offset_size();
    const size_t count_size = layout.big ? 8 : 2;
    const uint64_t count = 14 + (page.first ? 1 : 0) + (layout.samples == 4 ? 1 : 0);
    const uint64_t long_values_at = out.position() + count_size + count * (4 + 2 * offset_size) + offset_size;

    TiffFieldWriter field = {out, offset_size, long_values_at, true};
    out.number(count, count_size);
    write_tiff_fields(field, file, layout, page);
    out.number(page.last ? 0 : field.long_values_at, offset_size);
    field.entries = false;
    write_tiff_fields(field, file, layout, page);
}

inline uint64_t tiff_strips_start(const Encoder &file, const TiffLayout &layout) {
    const auto directory_size = [&](bool first) {
        return measure([&](ByteWriter &out) { write_tiff_directory(out, file, layout, {first, false, {}, {}}); });
    };
    const uint64_t later_directories = layout.pages > 1 ? (layout.pages - 1) * directory_size(false) : 0;
    return round_up(2 * layout.offset_size() + directory_size(true) + later_directories, 64);
}

inline Selection tiff_pixels(const Array &array, const TiffLayout &layout) {
    Selection selection(array, layout.type);
    selection.fastest = layout.interleaved ? 2 : 0;
    return selection;
}

inline void encode_tiff_strip(Encoder &file, uint64_t strip) {
    const TiffLayout layout(file.array, file.options);
    Selection selection = tiff_pixels(file.array, layout);
    for (int d = 2; d < file.array.rank && !layout.interleaved; d++) {
        selection.range[d] = {int32_t(strip % file.array.extent[d]), 1};
        strip /= file.array.extent[d];
    }
    file.elements(selection);
}

inline void encode_tiff(Encoder &file) {
    if (file.array.count() == 0) {
        file.status = success("TIFF cannot hold an empty buffer, so nothing was written");
        return;
    }
    TiffLayout layout(file.array, file.options);
    if (layout.pages > INT32_MAX) {
        return file.refuse("the buffer has too many planes for TIFF; use .npy");
    }
    const Pieces strips = {layout.pages * layout.strips_per_page, encode_tiff_strip, Pieces::Wrapper::Zlib};
    // The choice precedes compression, which can make data slightly larger.
    const uint64_t growth = file.compresses() ? layout.strip_size / 64 + 512 : 0;
    uint64_t strips_start = tiff_strips_start(file, layout);
    if (strips_start + strips.count * (layout.strip_size + growth) > UINT32_MAX) {
        layout.big = true;
        strips_start = tiff_strips_start(file, layout);
    }

    ByteWriter &out = file.out;
    out.text("II");
    out.u16(layout.big ? 43 : 42);
    if (layout.big) {
        out.u32(8); // the size of an offset
    }
    out.number(2 * layout.offset_size(), layout.offset_size());

    uint64_t strip = 0;
    uint64_t offset = strips_start;
    for (uint64_t index = 0; index < layout.pages; index++) {
        TiffPage page = {index == 0, index + 1 == layout.pages, {}, {}};
        for (int i = 0; i < layout.strips_per_page; i++) {
            page.strip_offset[i] = offset;
            page.strip_size[i] = file.compresses() ? file.piece_size(strips, strip++) : layout.strip_size;
            offset += page.strip_size[i];
        }
        write_tiff_directory(out, file, layout, page);
    }
    out.fill(0, strips_start - out.position());

    if (file.compresses()) {
        file.pieces(strips);
    } else {
        file.elements(tiff_pixels(file.array, layout));
    }
}

} // namespace
