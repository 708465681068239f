// A view of characters, and the parts of a path.
#pragma once

#include "arithmetic.h"

namespace {

constexpr bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

constexpr char to_lower(char c) {
    return c >= 'A' && c <= 'Z' ? char(c - 'A' + 'a') : c;
}

constexpr bool is_letter(char c) {
    return to_lower(c) >= 'a' && to_lower(c) <= 'z';
}

constexpr bool is_space(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

inline size_t length_of(const char *text) {
    size_t length = 0;
    while (text[length] != 0) {
        length++;
        asm(""); // or the loop becomes a call to strlen, which a bare target lacks
    }
    return length;
}

struct Text {
    const char *data = nullptr; // so that a static Text needs no initial data
    size_t size = 0;

    constexpr Text() = default;
    constexpr Text(const char *start, size_t length) : data(start), size(length) {
    }
    Text(const char *terminated) : data(terminated), size(length_of(terminated)) {
    }

    const char *begin() const {
        return data;
    }
    const char *end() const {
        return data + size;
    }
    Text first(size_t count) const {
        return {data, smaller(count, size)};
    }
    Text from(size_t start) const {
        start = smaller(start, size);
        return {data + start, size - start};
    }

    // Both return `size` where there is none.
    size_t find(char c) const {
        size_t at = 0;
        while (at < size && data[at] != c) {
            at++;
        }
        return at;
    }
    size_t find_last(char c) const {
        for (size_t at = size; at-- > 0;) {
            if (data[at] == c) {
                return at;
            }
        }
        return size;
    }

    bool operator==(Text other) const {
        return size == other.size && (size == 0 || __builtin_memcmp(data, other.data, size) == 0);
    }

    // Compares in any letter case.
    bool is(Text other) const {
        size_t at = 0;
        while (at < size && at < other.size && to_lower(data[at]) == to_lower(other.data[at])) {
            at++;
        }
        return at == size && at == other.size;
    }

    // Removes and returns what precedes the next separator.
    Text take_until(char separator) {
        const Text piece = first(find(separator));
        *this = from(piece.size + 1);
        return piece;
    }

    // `words` are separated by spaces, and compared in any letter case.
    bool is_one_of(Text words) const {
        while (words.size > 0) {
            if (is(words.take_until(' '))) {
                return true;
            }
        }
        return false;
    }

    Text trimmed() const {
        Text rest = *this;
        while (rest.size > 0 && is_space(rest.data[0])) {
            rest = rest.from(1);
        }
        while (rest.size > 0 && is_space(rest.data[rest.size - 1])) {
            rest.size--;
        }
        return rest;
    }

    // FNV-1a, never 0.
    uint64_t hash() const {
        uint64_t value = 0xcbf29ce484222325;
        for (const char c : *this) {
            value = (value ^ uint8_t(c)) * 0x100000001b3;
        }
        return value | 1;
    }
};

inline Text file_name_of(Text path) {
    size_t start = path.size;
    while (start > 0 && path.data[start - 1] != '/') {
#ifdef _WIN32
        if (path.data[start - 1] == '\\') {
            break;
        }
#endif
        start--;
    }
    return path.from(start);
}

// Without its dot. "raw.gz" counts as one.
inline Text extension_of(Text path) {
    const Text name = file_name_of(path);
    const Text compressed_raw = ".raw.gz";
    if (name.size >= compressed_raw.size && name.from(name.size - compressed_raw.size).is(compressed_raw)) {
        return name.from(name.size - compressed_raw.size + 1);
    }
    return name.from(name.find_last('.') + 1);
}

inline Text without_extension(Text path) {
    const size_t extension = extension_of(path).size;
    return extension == 0 ? path : path.first(path.size - extension - 1);
}

inline Text stem_of(Text path) {
    return file_name_of(without_extension(path));
}

} // namespace
