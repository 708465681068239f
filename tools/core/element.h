// Element types, and single values of them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

// Marks a loop that is worth compiling a second time for AVX2.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define HLDUMP_KERNEL __attribute__((target_clones("avx2", "default")))
#else
#define HLDUMP_KERNEL
#endif

namespace hldump::tool {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the tool uses little-endian files in place");

// Halide lacks the two 8-bit floats, which only files have. E4M3 has a NaN but no Inf.
enum class Type : uint8_t { boolean, u8, u16, u32, u64, i8, i16, i32, i64, f16, bf16, f32, f64, f8_e4m3, f8_e5m2 };

// Those of Halide.
constexpr Type all_types[] = {Type::boolean, Type::u8,  Type::u16, Type::u32,  Type::u64, Type::i8, Type::i16,
                              Type::i32,     Type::i64, Type::f16, Type::bf16, Type::f32, Type::f64};

// The letters are NumPy's.
enum class Kind : char { boolean = 'b', unsigned_integer = 'u', signed_integer = 'i', floating = 'f' };

const char *name_of(Type type);
size_t size_of(Type type);
Kind kind_of(Type type);
bool is_float(Type type);
// True for the 64-bit integers, which a double cannot hold.
bool is_wide_integer(Type type);
// How many bits a float type has after its binary point.
int fraction_bits_of(Type type);
// The type itself, or float16 for an 8-bit float, which it holds exactly.
Type widened_for_halide(Type type);

std::optional<Type> type_named(std::string_view name);
// One of Halide's. Two-byte floats are float16.
std::optional<Type> type_with(Kind kind, size_t bytes);

template<typename T>
T load_as(const void *address) {
    T value;
    std::memcpy(&value, address, sizeof value);
    return value;
}

__extension__ using Int128 = __int128;

struct Scalar {
    Type type = Type::f64;
    uint64_t bits = 0;

    static Scalar at(Type type, const uint8_t *address);
    static Scalar of(double value);

    double to_double() const;
    // Only for integers and bool.
    Int128 to_integer() const;
    // The shortest text that reads back as this value; "nan", "inf" or "-inf" for those.
    std::string text() const;
};

// Converts `count` dense elements, which need not be aligned.
void widen(Type type, const uint8_t *elements, size_t count, double *out);

// Rounds to the nearest value of a float type, halves to even. Overflow gives Inf, or NaN in E4M3.
Scalar round_to_float(Type type, double value);

void swap_bytes(uint8_t *elements, size_t count, size_t element_size);

} // namespace hldump::tool
