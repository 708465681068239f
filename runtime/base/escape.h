// How a name becomes one path component, which cannot be mistaken for another or for a name of the
// capture's own. The tool includes this too, so it needs nothing else.
#pragma once

#include <stddef.h>

namespace {

// Calls put(char) for each character of the result.
template<typename Put>
void put_escaped(const char *name, size_t size, Put put) {
    for (size_t i = 0; i < size; i++) {
        const char c = name[i];
        const bool alphanumeric = (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
        if (alphanumeric || c == '_' || c == '$' || c == '+' || c == '-' || (c == '.' && i > 0)) {
            put(c);
        } else {
            const char *const digits = "0123456789ABCDEF";
            put('%');
            put(digits[c >> 4 & 15]);
            put(digits[c & 15]);
        }
    }
}

} // namespace
