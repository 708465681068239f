// How a compressed HDF5 dataset is cut into chunks, and the version 1 B-tree that lists them.
#pragma once

#include "encoder.h"
#include "hdf5_messages.h"

namespace {

// The array as HDF5 sees it: a complex number is one element.
struct Hdf5Shape {
    int first; // the Halide dimension that is its dimension 0
    int rank;
    const int32_t *extent;
    uint32_t element_size;

    explicit Hdf5Shape(const Encoder &file)
        : first(file.options.as_complex ? 1 : 0), rank(file.array.rank - first), extent(file.array.extent + first),
          element_size(file.array.type.size << first) {
    }
};

// A chunk spans the dimensions below `cut`, `cut_extent` of that one, and 1 of those above.
struct Hdf5Chunks {
    static constexpr uint32_t per_node = 64;
    static constexpr uint64_t max_size = uint64_t(1) << 31;
    static_assert(per_node * per_node == Pieces::remembered, "two levels list all the chunks");

    Hdf5Shape shape;
    int cut = 0;
    int32_t cut_extent = 1;
    uint64_t per_cut = 1; // chunks along the cut
    uint64_t count = 0;
    uint64_t size = 0;

    // Chunks grow with the array, so that a table of fixed size holds all their sizes.
    explicit Hdf5Chunks(const Encoder &file) : shape(file) {
        uint64_t wanted = 1 << 20;
        do {
            uint64_t slice = shape.element_size;
            for (cut = 0; cut + 1 < shape.rank && slice * shape.extent[cut] <= wanted; cut++) {
                slice *= shape.extent[cut];
            }
            per_cut = divide_up<uint64_t>(shape.extent[cut], wanted / slice);
            cut_extent = int32_t(divide_up<uint64_t>(shape.extent[cut], per_cut));
            per_cut = divide_up<uint64_t>(shape.extent[cut], cut_extent);
            count = per_cut * file.array.count(shape.first + cut + 1);
            size = slice * cut_extent;
            wanted *= 2;
        } while (count > Pieces::remembered && wanted <= max_size);
    }

    int32_t extent(int d) const {
        return d < cut ? shape.extent[d] : d == cut ? cut_extent : 1;
    }

    // For index == count, this lies just past the array.
    uint64_t start(uint64_t index, int d) const {
        for (int lower = cut; lower < d; lower++) {
            index /= lower == cut ? per_cut : shape.extent[lower];
        }
        if (d + 1 < shape.rank) {
            index %= d == cut ? per_cut : shape.extent[d];
        }
        return d < cut ? 0 : index * extent(d);
    }

    uint64_t leaves() const {
        return divide_up<uint64_t>(count, per_node);
    }
    uint64_t key_size() const {
        return 8 + 8 * (shape.rank + 1);
    }
    uint64_t node_size() const {
        return 24 + per_node * 8 + (per_node + 1) * key_size();
    }
    uint64_t tree_size() const {
        return node_size() * (leaves() > 1 ? 1 + leaves() : 1);
    }
};

// One chunk's shuffled bytes. A chunk at the edge is padded to full size.
inline void encode_hdf5_chunk(Encoder &file, uint64_t index) {
    const Hdf5Chunks chunks(file);
    const Hdf5Shape &shape = chunks.shape;
    Selection selection(file.array, file.array.type);
    for (int d = chunks.cut; d < shape.rank; d++) {
        const auto start = int32_t(chunks.start(index, d));
        selection.range[shape.first + d] = {start, smaller(chunks.extent(d), int32_t(shape.extent[d] - start))};
    }
    const uint64_t padding = (chunks.size - selection.size_in_bytes(file.array)) / shape.element_size;
    for (int part = 0; part <= shape.first; part++) {
        if (shape.first == 1) {
            selection.range[0] = {part, 1};
        }
        for (int plane = 0; plane < (padding == 0 ? 1 : file.array.type.size); plane++) {
            selection.byte_plane = padding == 0 ? Selection::all_byte_planes : int8_t(plane);
            file.elements(selection);
            file.out.fill(0, padding);
        }
    }
}

inline Pieces hdf5_pieces(const Hdf5Chunks &chunks) {
    return {chunks.count, encode_hdf5_chunk, Pieces::Wrapper::ZlibThenFletcher32};
}

// The root, the leaves if the root is not one, then the chunks.
inline void write_hdf5_chunks(Encoder &file, const Hdf5Chunks &chunks) {
    ByteWriter &out = file.out;
    const Pieces pieces = hdf5_pieces(chunks);
    const uint64_t first_leaf = out.position() + (chunks.leaves() > 1 ? chunks.node_size() : 0);
    const auto leaf_address = [&](uint64_t leaf) {
        return leaf < chunks.leaves() ? first_leaf + leaf * chunks.node_size() : hdf5_no_address;
    };
    uint64_t chunk_address = out.position() + chunks.tree_size();

    const auto write_key = [&](uint64_t chunk) {
        out.u32(chunk < chunks.count ? uint32_t(file.piece_size(pieces, chunk)) : 0);
        out.u32(0); // no filter was skipped
        for (int d = chunks.shape.rank; d-- > 0;) {
            out.u64(chunks.start(chunk, d));
        }
        out.u64(0); // the byte within the element
    };
    const auto write_node = [&](int level, uint64_t index) {
        const uint64_t end_of_node = out.position() + chunks.node_size();
        const uint64_t step = level == 0 ? 1 : Hdf5Chunks::per_node;
        const uint64_t begin = index * Hdf5Chunks::per_node;
        const uint64_t end = smaller(chunks.count, begin + step * Hdf5Chunks::per_node);
        out.text("TREE\x01");
        out.u8(level);
        out.u16(uint16_t(divide_up(end - begin, step)));
        out.u64(level == 0 && index > 0 ? leaf_address(index - 1) : hdf5_no_address);
        out.u64(level == 0 ? leaf_address(index + 1) : hdf5_no_address);
        for (uint64_t chunk = begin; chunk < end; chunk += step) {
            write_key(chunk);
            out.u64(level == 0 ? chunk_address : leaf_address(chunk / step));
            chunk_address += level == 0 ? file.piece_size(pieces, chunk) : 0;
        }
        write_key(end);
        out.fill(0, end_of_node - out.position());
    };

    if (chunks.leaves() > 1) {
        write_node(1, 0);
    }
    for (uint64_t leaf = 0; leaf < chunks.leaves(); leaf++) {
        write_node(0, leaf);
    }
    file.pieces(pieces);
}

} // namespace
