// JSON strings from names that may hold any bytes.
#pragma once

#include "byte_writer.h"

namespace {

// The length of the well-formed UTF-8 sequence that starts `text`, or 0.
inline size_t utf8_sequence_size(Text text) {
    const auto lead = uint8_t(text.data[0]);
    if (lead < 0x80) {
        return 1;
    }
    const size_t size = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
    if (lead < 0xC2 || lead > 0xF4 || size > text.size) {
        return 0;
    }
    uint32_t code = lead & (0x7F >> size);
    for (size_t i = 1; i < size; i++) {
        if ((text.data[i] & 0xC0) != 0x80) {
            return 0;
        }
        code = code << 6 | (text.data[i] & 0x3F);
    }
    const bool overlong = code < (size == 4 ? 0x10000U : size == 3 ? 0x800U : 0x80U);
    const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
    return overlong || surrogate || code > 0x10FFFF ? 0 : size;
}

// A byte that is not UTF-8 is read as Latin-1.
inline void write_json_string(ByteWriter &out, Text text) {
    out.u8('"');
    while (text.size > 0) {
        const auto c = uint8_t(text.data[0]);
        const size_t size = utf8_sequence_size(text);
        if (size == 0 || c < ' ' || c == '"' || c == '\\') {
            out.text("\\u00");
            out.hex_byte(c);
        } else {
            out.text(text.first(size));
        }
        text = text.from(larger<size_t>(size, 1));
    }
    out.u8('"');
}

} // namespace
