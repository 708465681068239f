// Takes typed fields out of the JSON that several formats embed.
#pragma once

#include <nlohmann/json.hpp>

#include "core/box.h"
#include "core/error.h"

namespace hldump::tool {

// Keeps keys in the file's order.
using Json = nlohmann::ordered_json;

// Refuses nesting so deep that copying the result would overflow the stack.
Json parse_json(std::string_view text);

// Each gives its fallback where the key is absent, and refuses a value of another kind.
std::string string_field(const Json &object, const char *key);
bool bool_field(const Json &object, const char *key);
int64_t integer_field(const Json &object, const char *key);
std::optional<Coord> integers_field(const Json &object, const char *key);
const Json &child_field(const Json &object, const char *key, Json::value_t kind);

} // namespace hldump::tool
