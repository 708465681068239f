// Numbers in JSON, which has no NaN or Inf. These are the strings "NaN", "Infinity" and "-Infinity".
#pragma once

#include <cmath>

#include "core/element.h"
#include "reader/format/json_fields.h"

namespace hldump::tool {

inline Json json_number(double value) {
    return std::isfinite(value) ? Json(value) : Json(std::isnan(value) ? "NaN" : value < 0 ? "-Infinity" : "Infinity");
}

inline Json json_number(Scalar value) {
    if (is_float(value.type)) {
        return json_number(value.to_double());
    }
    return value.type == Type::u64 ? Json(value.bits) : Json(static_cast<int64_t>(value.to_integer()));
}

} // namespace hldump::tool
