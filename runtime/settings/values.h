// Reads the values of settings as people type them. Each parser returns whether it understood,
// and otherwise leaves its result alone.
#pragma once

#include "../base/text.h"
#include "../include/hldump.h"

namespace {

// Windows shells and .env files pass quotes along.
inline Text unquoted(Text value) {
    value = value.trimmed();
    const bool quoted = value.size >= 2 && (value.data[0] == '"' || value.data[0] == '\'') &&
                        value.data[value.size - 1] == value.data[0];
    return quoted ? value.from(1).first(value.size - 2).trimmed() : value;
}

inline bool means_off(Text value) {
    return value.is_one_of("off no false none 0");
}

// Removes the leading digits of `text`, and the spaces after them.
inline bool take_number(Text &text, uint64_t &number) {
    size_t digits = 0;
    uint64_t value = 0;
    for (; digits < text.size && is_digit(text.data[digits]); digits++) {
        value = smaller(too_large, value * 10 + uint64_t(text.data[digits] - '0'));
    }
    text = text.from(digits).trimmed();
    number = digits > 0 ? value : number;
    return digits > 0;
}

inline bool parse_number(Text value, uint64_t least, uint64_t most, int32_t &result) {
    uint64_t number = 0;
    if (!take_number(value, number) || value.size > 0 || number < least || number > most) {
        return false;
    }
    result = int32_t(number);
    return true;
}

// The result counts the space-separated `words` from 1.
inline bool parse_word(Text value, Text words, int32_t &result) {
    for (int32_t index = 1; words.size > 0; index++) {
        if (value.is(words.take_until(' '))) {
            result = index;
            return true;
        }
    }
    return false;
}

inline bool parse_tiff_layout(Text value, int32_t &result) {
    return parse_word(value, "planar interleaved pages", result);
}

inline bool parse_npy_convention(Text value, int32_t &result) {
    return parse_word(value, "numpy halide", result);
}

inline bool parse_switch(Text value, int32_t &result) {
    const bool on = value.is_one_of("on yes true 1");
    result = on ? 1 : means_off(value) ? 0 : result;
    return on || means_off(value);
}

inline bool parse_level(Text value, int32_t &result) {
    return parse_switch(value.is_one_of("deflate zlib gzip") ? "on" : value, result) ||
           parse_number(value, 0, 9, result);
}

constexpr int32_t max_threads = 64;

inline bool parse_threads(Text value, int32_t &result) {
    return parse_number(means_off(value) ? "1" : value, 1, max_threads, result);
}

// "4g", "4 GiB", "1.5GB", "4096". Every unit is a power of 1024.
inline bool parse_size(Text value, uint64_t &result) {
    if (value.is_one_of("off none unlimited")) {
        result = too_large;
        return true;
    }
    uint64_t whole = 0, thousandths = 0;
    bool has_digits = take_number(value, whole);
    if (value.first(1) == ".") {
        value = value.from(1);
        for (uint64_t place = 100; value.size > 0 && is_digit(value.data[0]); place /= 10, value = value.from(1)) {
            thousandths += place * uint64_t(value.data[0] - '0');
            has_digits = true;
        }
        value = value.trimmed();
    }
    int32_t power = 0;
    const bool prefixed = parse_word(value.first(1), "k m g t", power);
    const Text unit = value.from(prefixed ? 1 : 0);
    const uint64_t scale = uint64_t(1) << (10 * power);
    const uint64_t size = smaller(too_large, checked_product(whole, scale) + thousandths * scale / 1000);
    if (!has_digits || size == 0 || (unit.size > 0 && !unit.is_one_of(prefixed ? "b i ib" : "b bytes"))) {
        return false;
    }
    result = size;
    return true;
}

// "3", "3-5", "3..5", "3-", "all", or several of those with commas.
inline bool parse_frames(Text list, uint64_t frame, bool &selected) {
    bool found = false;
    while (list.size > 0) {
        Text range = list.take_until(',').trimmed();
        uint64_t first = 0, last = too_large;
        if (!range.is_one_of("all *")) {
            if (!take_number(range, first)) {
                return false;
            }
            const size_t dash = range.first(1) == "-" ? 1 : range.first(2) == ".." ? 2 : 0;
            if (dash == 0) {
                last = first;
            } else {
                range = range.from(dash).trimmed();
                take_number(range, last);
            }
            if (range.size > 0 || last < first) {
                return false;
            }
        }
        found = found || (frame >= first && frame <= last);
    }
    selected = found;
    return true;
}

} // namespace
