// Buffers of any layout between guard pages, and the plainest possible walk over them.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>
#include <string>
#include <vector>

#include "HalideRuntime.h"

namespace test {

inline const halide_type_t boolean(halide_type_uint, 1), u8(halide_type_uint, 8), u16(halide_type_uint, 16),
    u32(halide_type_uint, 32), u64(halide_type_uint, 64), i8(halide_type_int, 8), i16(halide_type_int, 16),
    i32(halide_type_int, 32), i64(halide_type_int, 64), f16(halide_type_float, 16), bf16(halide_type_bfloat, 16),
    f32(halide_type_float, 32), f64(halide_type_float, 64);

inline const std::vector<halide_type_t> all_types = {boolean, u8,  u16, u32,  u64, i8, i16,
                                                     i32,     i64, f16, bf16, f32, f64};

using Dims = std::vector<halide_dimension_t>;

inline Dims dense(const std::vector<int> &extents) {
    Dims dims;
    int stride = 1;
    for (const int extent : extents) {
        dims.emplace_back(0, extent, stride);
        stride *= extent;
    }
    return dims;
}

// Memory with one end hard against a page that faults.
class GuardedMemory {
public:
    explicit GuardedMemory(size_t size, bool guard_start = false) {
        const size_t page = sysconf(_SC_PAGESIZE);
        const size_t usable = (size + page - 1) / page * page;
        mapped_size = usable + 2 * page;
        mapped = static_cast<uint8_t *>(mmap(nullptr, mapped_size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
        mprotect(mapped + page, usable, PROT_READ | PROT_WRITE);
        data = mapped + page + (guard_start ? 0 : usable - size);
    }
    GuardedMemory(const GuardedMemory &) = delete;
    ~GuardedMemory() {
        munmap(mapped, mapped_size);
    }

    uint8_t *data;

private:
    uint8_t *mapped;
    size_t mapped_size;
};

inline uint32_t widened_bits(uint16_t half, bool is_bfloat) {
    if (is_bfloat) {
        return uint32_t(half) << 16;
    }
    const int exponent = half >> 10 & 31, mantissa = half & 1023;
    const float magnitude = std::ldexp(float(mantissa + (exponent > 0 ? 1024 : 0)), std::max(exponent, 1) - 25);
    uint32_t bits = 0x7F800000 | mantissa << 13;
    if (exponent < 31) {
        std::memcpy(&bits, &magnitude, 4);
    }
    return bits | uint32_t(half >> 15) << 31;
}

// Starts out filled with noise, gaps included.
class TestBuffer {
public:
    TestBuffer(halide_type_t type, Dims shape, uint32_t seed = 1, bool guard_start = false)
        : dims(std::move(shape)), size(type.bytes() * (reach(1) + reach(-1) + 1)), memory(size, guard_start) {
        raw.type = type;
        raw.dimensions = int(dims.size());
        raw.dim = dims.data();
        raw.host = memory.data + type.bytes() * reach(-1);
        std::minstd_rand noise(seed + 1);
        for (size_t i = 0; i < size; i++) {
            memory.data[i] = uint8_t(noise() >> 8 & (type.bits == 1 ? 1 : 255));
        }
    }

    operator halide_buffer_t *() {
        return &raw;
    }

    void fill(uint8_t byte) {
        std::memset(memory.data, byte, size);
    }

    // The elements, dimension 0 fastest, each found from its coordinates.
    std::string elements(bool widen_halves = false) const {
        int64_t count = 1;
        for (const auto &dim : dims) {
            count *= dim.extent;
        }
        const int bytes = raw.type.bytes();
        const bool widen = widen_halves && (raw.type == f16 || raw.type == bf16);
        std::string result;
        for (int64_t i = 0; i < count; i++) {
            int64_t offset = 0, rest = i;
            for (int d = 0; d < raw.dimensions; d++) {
                offset += rest % raw.dim[d].extent * raw.dim[d].stride;
                rest /= raw.dim[d].extent;
            }
            uint64_t value = 0;
            std::memcpy(&value, raw.host + offset * bytes, bytes);
            value = widen ? widened_bits(uint16_t(value), raw.type == bf16) : value;
            result.append(reinterpret_cast<const char *>(&value), widen ? 4 : bytes);
        }
        return result;
    }

    Dims dims;
    size_t size;
    GuardedMemory memory;
    halide_buffer_t raw = {};

private:
    // How many elements the buffer extends above (1) or below (-1) its first.
    int64_t reach(int direction) const {
        int64_t total = 0;
        for (const auto &dim : dims) {
            total += std::max<int64_t>(int64_t(direction) * dim.stride, 0) * std::max(dim.extent - 1, 0);
        }
        return total;
    }
};

} // namespace test
