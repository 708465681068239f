// Appends little-endian numbers and text to a bounded buffer.
#pragma once

#include "text.h"

namespace {

// A full buffer goes to `drain`. Without one the excess is counted and dropped, so a writer with
// no buffer measures, and encoders need no checks of their own.
class ByteWriter {
public:
    using Drain = void (*)(ByteWriter &);

    constexpr ByteWriter() = default;
    constexpr ByteWriter(void *memory, size_t size, Drain when_full = nullptr)
        : buffer(static_cast<uint8_t *>(memory)), capacity(size), drain(when_full) {
    }

    uint64_t position() const {
        return passed + used;
    }
    Text held() const {
        return {reinterpret_cast<const char *>(buffer), used};
    }

    // Counts bytes that do not go through the buffer.
    void count(uint64_t size) {
        passed += size;
    }

    HLDUMP_NOINLINE void bytes(const void *data, size_t size) {
        const auto *from = static_cast<const uint8_t *>(data);
        append(size, [&](uint8_t *to, size_t part) {
            __builtin_memcpy(to, from, part);
            from += part;
        });
    }
    HLDUMP_NOINLINE void fill(uint8_t value, uint64_t size) {
        append(size, [&](uint8_t *to, size_t part) { __builtin_memset(to, value, part); });
    }

    // The low `size` bytes of `value`.
    void number(uint64_t value, size_t size) {
        bytes(&value, size);
    }
    void u8(uint8_t value) {
        number(value, 1);
    }
    void u16(uint16_t value) {
        number(value, 2);
    }
    void u32(uint32_t value) {
        number(value, 4);
    }
    void u64(uint64_t value) {
        number(value, 8);
    }

    void text(Text value) {
        bytes(value.data, value.size);
    }
    HLDUMP_NOINLINE void text(const char *value) {
        text(Text(value));
    }

    HLDUMP_NOINLINE void decimal(int64_t value) {
        char digits[20];
        size_t start = sizeof digits;
        uint64_t rest = value < 0 ? 0 - uint64_t(value) : uint64_t(value);
        do {
            digits[--start] = char('0' + rest % 10);
            rest /= 10;
        } while (rest != 0);
        if (value < 0) {
            digits[--start] = '-';
        }
        bytes(digits + start, sizeof digits - start);
    }

    // `step` is -1 to go from the last value to the first.
    void decimals(const int32_t *values, int size, const char *separator, int step = 1) {
        for (int i = 0; i < size; i++) {
            text(i == 0 ? "" : separator);
            decimal(values[step < 0 ? size - 1 - i : i]);
        }
    }

    void hex_byte(uint8_t value) {
        u8("0123456789ABCDEF"[value >> 4]);
        u8("0123456789ABCDEF"[value & 15]);
    }

    // Ends the buffer's text with a null, in place of its last byte if it is full.
    const char *terminated() {
        buffer[smaller(used, capacity - 1)] = 0;
        return reinterpret_cast<const char *>(buffer);
    }

protected:
    uint8_t *buffer = nullptr;
    size_t capacity = 0;
    size_t used = 0;
    uint64_t passed = 0;
    Drain drain = nullptr;

private:
    template<typename Put>
    void append(uint64_t size, Put put) {
        while (size > 0) {
            if (used == capacity) {
                if (drain == nullptr) {
                    count(size);
                    return;
                }
                drain(*this);
            }
            const size_t part = size_t(smaller<uint64_t>(size, capacity - used));
            put(buffer + used, part);
            used += part;
            size -= part;
        }
    }
};

// How many bytes `write(ByteWriter &)` produces.
template<typename Write>
uint64_t measure(Write write) {
    ByteWriter counter;
    write(counter);
    return counter.position();
}

} // namespace
