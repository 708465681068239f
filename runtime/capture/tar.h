// POSIX tar: a 512-byte header before each member, whose content is padded to a multiple of that.
// What does not fit the header goes before it, in a pax member of "<length> <key>=<value>\n" lines.
#pragma once

#include "../base/byte_writer.h"
#include "../base/escape.h"

namespace {

constexpr size_t tar_block = 512;
constexpr size_t tar_name_bytes = 100;
constexpr uint64_t tar_largest_size = 077777777777;

inline void write_escaped(ByteWriter &out, Text name) {
    put_escaped(name.data, name.size, [&](char c) { out.u8(c); });
}

struct TarHeader {
    uint8_t bytes[tar_block] = {};

    void set_octal(size_t at, size_t digits, uint64_t value) {
        for (; digits-- > 0; value >>= 3) {
            bytes[at + digits] = uint8_t('0' + (value & 7));
        }
    }

    // The name is already in place. Owner and time are 0, so that equal runs give equal files.
    void write(ByteWriter &out, char kind, uint64_t size) {
        set_octal(100, 7, 0644);
        set_octal(108, 7, 0);
        set_octal(116, 7, 0);
        set_octal(124, 11, size <= tar_largest_size ? size : 0);
        set_octal(136, 11, 0);
        __builtin_memset(bytes + 148, ' ', 8);
        bytes[156] = kind;
        __builtin_memcpy(bytes + 257,
                         "ustar\0"
                         "00",
                         8);
        uint32_t sum = 0;
        for (const uint8_t byte : bytes) {
            sum += byte;
        }
        set_octal(148, 6, sum);
        bytes[154] = 0;
        out.bytes(bytes, sizeof bytes);
    }
};

// A line's length counts its own digits.
template<typename Write>
void write_pax_line(ByteWriter &out, Text key, Write value) {
    const uint64_t rest = key.size + measure(value) + 3;
    const auto digits = [](uint64_t number) { return measure([&](ByteWriter &to) { to.decimal(int64_t(number)); }); };
    out.decimal(int64_t(rest + digits(rest + digits(rest))));
    out.u8(' ');
    out.text(key);
    out.u8('=');
    value(out);
    out.u8('\n');
}

inline void pad_tar_member(ByteWriter &out, uint64_t size) {
    out.fill(0, round_up(size, tar_block) - size);
}

// A member's headers, worked out once so that their size is known before they are written.
template<typename WriteName>
class TarMember {
public:
    TarMember(WriteName write_name, uint64_t content_size) : name(write_name), size(content_size) {
        ByteWriter short_name(header.bytes, tar_name_bytes);
        name(short_name);
        has_long_name = short_name.position() > tar_name_bytes;
        pax_size = measure([&](ByteWriter &out) { write_pax(out); });
    }

    uint64_t size_in_tar() const {
        return (pax_size > 0 ? tar_block + round_up(pax_size, tar_block) : 0) + tar_block + round_up(size, tar_block);
    }

    template<typename WriteContent>
    void write(ByteWriter &out, WriteContent content) {
        if (pax_size > 0) {
            header.write(out, 'x', pax_size);
            write_pax(out);
            pad_tar_member(out, pax_size);
        }
        header.write(out, '0', size);
        content();
        pad_tar_member(out, size);
    }

private:
    WriteName name;
    uint64_t size;
    TarHeader header;
    bool has_long_name;
    uint64_t pax_size;

    void write_pax(ByteWriter &out) const {
        if (has_long_name) {
            write_pax_line(out, "path", name);
        }
        if (size > tar_largest_size) {
            write_pax_line(out, "size", [&](ByteWriter &to) { to.decimal(int64_t(size)); });
        }
    }
};

} // namespace
