// safetensors: a 64-bit length, that much JSON, then the elements.
#pragma once

#include "../base/json.h"
#include "encoder.h"

namespace {

inline void write_safetensors_json(ByteWriter &out, const Array &array) {
    const ElementType &type = array.type;
    out.text(R"({"__metadata__": {"halide_min": "[)");
    out.decimals(array.min, array.rank, ", ");
    out.text(R"(]"}, )");
    write_json_string(out, array.name.size == 0 || array.name == "__metadata__" ? Text("data") : array.name);
    out.text(R"(: {"dtype": ")");
    if (type.kind == Kind::Bool) {
        out.text("BOOL");
    } else {
        out.text(type.kind == Kind::BFloat ? "BF" : type.is_float() ? "F" : type.kind == Kind::Int ? "I" : "U");
        out.decimal(type.size * 8);
    }
    out.text(R"(", "shape": [)");
    out.decimals(array.extent, array.rank, ", ", -1);
    out.text(R"(], "data_offsets": [0, )");
    out.decimal(int64_t(array.count() * type.size));
    out.text("]}}");
}

inline void encode_safetensors(Encoder &file) {
    const auto json = [&](ByteWriter &out) { write_safetensors_json(out, file.array); };
    const uint64_t size = measure(json);
    file.out.u64(round_up(size, 8));
    json(file.out);
    file.out.fill(' ', round_up(size, 8) - size);
    file.elements(Selection(file.array, file.array.type));
}

} // namespace
