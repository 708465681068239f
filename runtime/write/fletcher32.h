// HDF5's Fletcher-32: two sums, modulo 65535, of big-endian 16-bit words.
#pragma once

#include "../base/arithmetic.h"

namespace {

class Fletcher32 {
public:
    void add(const uint8_t *data, size_t size) {
        if (size > 0 && odd) {
            add_byte(*data++);
            size--;
        }
        for (; size >= 2 * width * height; data += 2 * width * height, size -= 2 * width * height) {
            add_block(data);
        }
        for (size_t i = 0; i < size; i++) {
            add_byte(data[i]);
        }
        reduce();
    }

    uint32_t finish() {
        if (odd) {
            add_byte(0);
        }
        reduce();
        return uint32_t(sum_of_sums << 16 | sum);
    }

private:
    // A column's sums fit in 32 bits.
    static constexpr size_t width = 16, height = 128;

    uint64_t sum = 0, sum_of_sums = 0;
    bool odd = false;

    void add_byte(uint8_t byte) {
        sum += odd ? byte : byte << 8;
        sum_of_sums += odd ? sum : 0;
        odd = !odd;
    }

    // Summing by columns lets the compiler vectorize.
    void add_block(const uint8_t *data) {
        uint32_t sums[width] = {}, sums_of_sums[width] = {};
        for (size_t row = 0; row < height; row++) {
            for (size_t column = 0; column < width; column++) {
                const auto word = load<uint16_t>(data + 2 * (row * width + column));
                sums[column] += uint16_t(word << 8 | word >> 8);
                sums_of_sums[column] += sums[column];
            }
        }
        sum_of_sums += sum * width * height;
        for (size_t column = 0; column < width; column++) {
            sum += sums[column];
            sum_of_sums += uint64_t(sums_of_sums[column]) * width - uint64_t(sums[column]) * column;
        }
        reduce();
    }

    // In HDF5's arithmetic only 0 gives 0; other multiples of 65535 give 65535.
    void reduce() {
        sum = sum == 0 ? 0 : (sum - 1) % 65535 + 1;
        sum_of_sums = sum_of_sums == 0 ? 0 : (sum_of_sums - 1) % 65535 + 1;
    }
};

} // namespace
