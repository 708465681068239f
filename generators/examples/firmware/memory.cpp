// All that hldump asks of a C library.

#include <stddef.h>
#include <stdint.h>

extern "C" {

void *memmove(void *to, const void *from, size_t size) {
    const bool backwards = uintptr_t(to) > uintptr_t(from);
    for (size_t i = 0; i < size; i++) {
        const size_t at = backwards ? size - 1 - i : i;
        static_cast<uint8_t *>(to)[at] = static_cast<const uint8_t *>(from)[at];
    }
    return to;
}

void *memcpy(void *to, const void *from, size_t size) {
    return memmove(to, from, size);
}

void *memset(void *to, int value, size_t size) {
    for (size_t i = 0; i < size; i++) {
        static_cast<uint8_t *>(to)[i] = uint8_t(value);
    }
    return to;
}

int memcmp(const void *a, const void *b, size_t size) {
    int difference = 0;
    for (size_t i = 0; i < size && difference == 0; i++) {
        difference = static_cast<const uint8_t *>(a)[i] - static_cast<const uint8_t *>(b)[i];
    }
    return difference;
}
}
