// HDF5, in structures that version 1.8 reads: a superblock, a root group with one link, the
// dataset's header, then its elements or its chunks.
#pragma once

#include "../base/json.h"
#include "hdf5_chunks.h"

namespace {

// The stem, as far as it is UTF-8 and fits a one-byte length.
inline Text hdf5_dataset_name(Text stem) {
    size_t size = 0;
    while (size < stem.size) {
        const size_t next = utf8_sequence_size(stem.from(size));
        if (next == 0 || size + next > 255) {
            break;
        }
        size += next;
    }
    return size == 0 || stem.first(size) == "." ? Text("data") : stem.first(size);
}

inline void write_hdf5_root(ByteWriter &file, Text name, uint64_t dataset_address) {
    write_hdf5_object_header(file, [&](ByteWriter &header) {
        write_hdf5_message(header, Hdf5Message::LinkInfo, [](ByteWriter &out) {
            out.u16(0); // version and flags
            out.u64(hdf5_no_address);
            out.u64(hdf5_no_address);
        });
        write_hdf5_message(header, Hdf5Message::GroupInfo, [](ByteWriter &out) { out.u16(0); });
        write_hdf5_message(header, Hdf5Message::Link, [&](ByteWriter &out) {
            out.text("\x01\x10\x01"); // version 1, with a character set: UTF-8
            out.u8(uint8_t(name.size));
            out.text(name);
            out.u64(dataset_address);
        });
    });
}

inline void write_hdf5_chunked_layout(ByteWriter &header, const Hdf5Chunks &chunks, int level, uint64_t address) {
    write_hdf5_message(header, Hdf5Message::Filters, [&](ByteWriter &out) {
        const uint16_t deflate = 1, shuffle = 2, fletcher32 = 3, optional = 1;
        const auto filter = [&](uint16_t id, uint16_t flags, uint16_t parameters) {
            out.u16(id);
            out.u16(flags);
            out.u16(parameters);
        };
        out.text("\x02\x03"); // version 2, three filters
        filter(shuffle, optional, 1);
        out.u32(chunks.shape.element_size);
        filter(deflate, optional, 1);
        out.u32(level);
        filter(fletcher32, 0, 0);
    });
    write_hdf5_message(header, Hdf5Message::Layout, [&](ByteWriter &out) {
        out.text("\x03\x02"); // version 3, chunked
        out.u8(chunks.shape.rank + 1);
        out.u64(address);
        for (int d = chunks.shape.rank; d-- > 0;) {
            out.u32(chunks.extent(d));
        }
        out.u32(chunks.shape.element_size);
    });
}

// `chunks` is null for contiguous elements.
inline void write_hdf5_dataset(ByteWriter &to, const Encoder &file, const Hdf5Chunks *chunks, uint64_t address) {
    const Array &array = file.array;
    const Hdf5Shape shape(file);
    write_hdf5_object_header(to, [&](ByteWriter &header) {
        write_hdf5_message(header, Hdf5Message::Dataspace,
                           [&](ByteWriter &out) { write_hdf5_dataspace(out, shape.extent, shape.rank); });
        write_hdf5_message(header, Hdf5Message::Datatype, [&](ByteWriter &out) {
            (file.options.as_complex ? write_hdf5_complex_type : write_hdf5_number_type)(out, array.type);
        });
        write_hdf5_message(header, Hdf5Message::FillValue, [&](ByteWriter &out) {
            const uint8_t late = 2, incremental = 3, fill_only_if_set = 2 << 2;
            out.u8(3); // version
            out.u8((chunks != nullptr ? incremental : late) | fill_only_if_set);
        });
        if (chunks != nullptr) {
            write_hdf5_chunked_layout(header, *chunks, file.options.level, address);
        } else {
            write_hdf5_message(header, Hdf5Message::Layout, [&](ByteWriter &out) {
                out.text("\x03\x01"); // version 3, contiguous
                out.u64(array.count() > 0 ? address : hdf5_no_address);
                out.u64(array.count() * array.type.size);
            });
        }
        const auto rank = int32_t(array.rank);
        const Text type_name = array.type.name;
        write_hdf5_attribute(
            header, "halide_min", [](ByteWriter &out) { write_hdf5_number_type(out, int32_type); }, &rank,
            Text(reinterpret_cast<const char *>(array.min), rank * sizeof array.min[0]));
        write_hdf5_attribute(
            header, "halide_type", [&](ByteWriter &out) { write_hdf5_string_type(out, type_name.size); }, nullptr,
            type_name);
    });
}

inline void write_hdf5_headers(Encoder &file, const Hdf5Chunks *chunks, uint64_t data_size) {
    const Text name = hdf5_dataset_name(file.array.name);
    const uint64_t root_address = 48;
    const uint64_t dataset_address = root_address + measure([&](ByteWriter &out) { write_hdf5_root(out, name, 0); });
    const uint64_t data_address =
        round_up(dataset_address + measure([&](ByteWriter &out) { write_hdf5_dataset(out, file, chunks, 0); }), 8);

    write_hdf5_checksummed(file.out, [&](ByteWriter &out) {
        out.text("\x89HDF\r\n\x1a\n");
        out.bytes("\x02\x08\x08", 4); // version 2, 64-bit addresses and lengths, no flags
        out.u64(0);                   // what addresses count from
        out.u64(hdf5_no_address);     // no extension
        out.u64(data_address + data_size);
        out.u64(root_address);
    });
    write_hdf5_root(file.out, name, dataset_address);
    write_hdf5_dataset(file.out, file, chunks, data_address);
    file.out.fill(0, data_address - file.out.position());
}

inline void encode_hdf5(Encoder &file) {
    const Array &array = file.array;
    if (!file.compresses() || Hdf5Shape(file).rank == 0 || array.count() == 0) {
        write_hdf5_headers(file, nullptr, array.count() * array.type.size);
        return file.elements(Selection(array, array.type));
    }
    const Hdf5Chunks chunks(file);
    if (chunks.count > Pieces::remembered) {
        return file.refuse("the buffer is too large for compressed HDF5; write it uncompressed");
    }
    uint64_t size = chunks.tree_size();
    for (uint64_t chunk = 0; chunk < chunks.count; chunk++) {
        size += file.piece_size(hdf5_pieces(chunks), chunk);
    }
    write_hdf5_headers(file, &chunks, size);
    write_hdf5_chunks(file, chunks);
}

} // namespace
