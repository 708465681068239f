// The thirteen element types.
#pragma once

#include "config.h"

namespace {

// The first four have the values of Halide's type codes.
enum class Kind : uint8_t { Int = 0, UInt = 1, Float = 2, BFloat = 4, Bool };

struct ElementType {
    Kind kind;
    uint8_t size;
    char name[9];

    constexpr bool is_float() const {
        return kind == Kind::Float || kind == Kind::BFloat;
    }
    constexpr bool is_half() const {
        return is_float() && size == 2;
    }
    // 0 to 3, for tables by size.
    constexpr int size_index() const {
        return size == 8 ? 3 : size / 2;
    }
};

constexpr ElementType float32_type = {Kind::Float, 4, "float32"};
constexpr ElementType int32_type = {Kind::Int, 4, "int32"};

constexpr ElementType element_types[] = {
    {Kind::Bool, 1, "bool"},     {Kind::UInt, 1, "uint8"},    {Kind::UInt, 2, "uint16"},     {Kind::UInt, 4, "uint32"},
    {Kind::UInt, 8, "uint64"},   {Kind::Int, 1, "int8"},      {Kind::Int, 2, "int16"},       int32_type,
    {Kind::Int, 8, "int64"},     {Kind::Float, 2, "float16"}, {Kind::BFloat, 2, "bfloat16"}, float32_type,
    {Kind::Float, 8, "float64"},
};

inline const ElementType *find_element_type(uint8_t halide_code, uint8_t bits) {
    for (const ElementType &type : element_types) {
        const bool is_bool = type.kind == Kind::Bool;
        if (halide_code == uint8_t(is_bool ? Kind::UInt : type.kind) && bits == (is_bool ? 1 : type.size * 8)) {
            return &type;
        }
    }
    return nullptr;
}

// For formats whose readers have no 16-bit floats.
constexpr const ElementType &without_halves(const ElementType &type) {
    return type.is_half() ? float32_type : type;
}

} // namespace
