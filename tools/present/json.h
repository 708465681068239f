// The pieces that all JSON output shares.
#pragma once

#include <cmath>

#include "reader/dump.h"
#include "reader/format/json_fields.h"

namespace hldump::tool {

// JSON has no NaN or Inf. These are the strings "NaN", "Infinity" and "-Infinity".
inline Json json_number(double value) {
    return std::isfinite(value) ? Json(value) : Json(std::isnan(value) ? "NaN" : value < 0 ? "-Infinity" : "Infinity");
}

inline Json json_number(Scalar value) {
    if (is_float(value.type)) {
        return json_number(value.to_double());
    }
    return value.type == Type::u64 ? Json(value.bits) : Json(static_cast<int64_t>(value.to_integer()));
}

inline Json or_null(const std::string &text) {
    return text.empty() ? Json() : Json(text);
}

inline Json or_null(const std::optional<Scalar> &value) {
    return value ? json_number(*value) : Json();
}

template<typename T>
Json or_null(const std::optional<T> &value) {
    return value ? Json(*value) : Json();
}

template<typename T, typename Convert>
Json json_list(const std::vector<T> &items, const Convert &convert) {
    Json list = Json::array();
    std::transform(items.begin(), items.end(), std::back_inserter(list), convert);
    return list;
}

inline Json json_region(const Box &box) {
    return {{"min", mins_of(box)}, {"extent", extents_of(box)}};
}

// A command adds its own keys to these.
inline Json json_stage(const Frame &frame, const std::string &stage) {
    return {{"stage", stage}, {"frame", frame.number}, {"pipeline", or_null(frame.pipeline)}};
}

} // namespace hldump::tool
