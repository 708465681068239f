// The parts of HDF5 object headers: checksummed blocks, messages, datatypes and dataspaces.
#pragma once

#include "../base/byte_writer.h"
#include "../base/element_type.h"

namespace {

constexpr uint64_t hdf5_no_address = UINT64_MAX;

// Bob Jenkins's lookup3 hash with a seed of 0, which HDF5 uses for metadata. `data` is not empty.
inline uint32_t lookup3(Text data) {
    const auto rotated = [](uint32_t value, int bits) { return value << bits | value >> (32 - bits); };
    const uint32_t seed = 0xdeadbeef + uint32_t(data.size);
    uint32_t state[3] = {seed, seed, seed};
    for (;; data = data.from(12)) {
        uint32_t words[3] = {};
        __builtin_memcpy(words, data.data, data.first(12).size);
        for (int i = 0; i < 3; i++) {
            state[i] += words[i];
        }
        if (data.size <= 12) {
            break;
        }
        const uint8_t mixing[] = {4, 6, 8, 16, 19, 4};
        for (int i = 0; i < 6; i++) {
            uint32_t &previous = state[(i + 2) % 3];
            state[i % 3] = (state[i % 3] - previous) ^ rotated(previous, mixing[i]);
            previous += state[(i + 1) % 3];
        }
    }
    const uint8_t finishing[] = {14, 11, 25, 16, 4, 14, 24};
    for (int i = 0; i < 7; i++) {
        const uint32_t previous = state[(i + 1) % 3];
        state[(i + 2) % 3] = (state[(i + 2) % 3] ^ previous) - rotated(previous, finishing[i]);
    }
    return state[2];
}

template<typename Write>
void write_hdf5_checksummed(ByteWriter &out, Write content) {
    uint8_t memory[576]; // the most is a chunked complex dataset of rank 16
    ByteWriter block(memory, sizeof memory);
    content(block);
    out.text(block.held());
    out.u32(lookup3(block.held()));
}

template<typename Write>
void write_hdf5_object_header(ByteWriter &out, Write messages) {
    write_hdf5_checksummed(out, [&](ByteWriter &block) {
        block.text("OHDR\x02\x01"); // version 2, with a two-byte size
        block.u16(uint16_t(measure(messages)));
        messages(block);
    });
}

enum class Hdf5Message : uint8_t {
    Dataspace = 1,
    LinkInfo = 2,
    Datatype = 3,
    FillValue = 5,
    Link = 6,
    Layout = 8,
    GroupInfo = 10,
    Filters = 11,
    Attribute = 12,
};

template<typename Write>
void write_hdf5_message(ByteWriter &out, Hdf5Message type, Write content) {
    out.u8(uint8_t(type));
    out.u16(uint16_t(measure(content)));
    out.u8(0); // flags
    content(out);
}

inline void write_hdf5_number_type(ByteWriter &out, const ElementType &type) {
    const uint32_t version_1 = 0x10, is_signed = 0x800, floating = 1, implied_leading_one = 0x2000;
    const uint32_t bits = type.size * 8;
    const uint32_t sign_position = (bits - 1) << 16;
    out.u32(version_1 | (type.is_float()          ? floating | implied_leading_one | sign_position
                         : type.kind == Kind::Int ? is_signed
                                                  : 0));
    out.u32(type.size);
    out.u16(0); // the first bit that counts
    out.u16(bits);
    if (type.is_float()) {
        const int exponent_bits = bits == 64 ? 11 : bits == 32 || type.kind == Kind::BFloat ? 8 : 5;
        const int mantissa_bits = int(bits) - 1 - exponent_bits;
        out.u8(mantissa_bits); // where the exponent starts
        out.u8(exponent_bits);
        out.u8(0);
        out.u8(mantissa_bits);
        out.u32((1 << (exponent_bits - 1)) - 1);
    }
}

// The compound that h5py takes for a complex number.
inline void write_hdf5_complex_type(ByteWriter &out, const ElementType &part) {
    out.u32(0x36 | 2 << 8); // a version 3 compound of two members
    out.u32(2 * part.size);
    for (int i = 0; i < 2; i++) {
        out.bytes(i == 0 ? "r" : "i", 2);
        out.u8(i * part.size);
        write_hdf5_number_type(out, part);
    }
}

inline void write_hdf5_string_type(ByteWriter &out, size_t size) {
    out.u32(0x113); // a version 1 ASCII string, padded with nulls
    out.u32(uint32_t(size));
}

// `extent` is in Halide's order.
inline void write_hdf5_dataspace(ByteWriter &out, const int32_t *extent, int rank) {
    out.u8(2); // version
    out.u8(rank);
    out.u8(0);                // no maximum sizes
    out.u8(rank > 0 ? 1 : 0); // simple or scalar
    for (int d = rank; d-- > 0;) {
        out.u64(extent[d]);
    }
}

// `length` is null for a scalar.
template<typename WriteType>
void write_hdf5_attribute(ByteWriter &header, Text name, WriteType type, const int32_t *length, Text value) {
    const auto space = [&](ByteWriter &out) { write_hdf5_dataspace(out, length, length != nullptr ? 1 : 0); };
    write_hdf5_message(header, Hdf5Message::Attribute, [&](ByteWriter &out) {
        out.u16(3); // version 3, no flags
        out.u16(uint16_t(name.size + 1));
        out.u16(uint16_t(measure(type)));
        out.u16(uint16_t(measure(space)));
        out.u8(0); // ASCII
        out.text(name);
        out.u8(0);
        type(out);
        space(out);
        out.text(value);
    });
}

} // namespace
