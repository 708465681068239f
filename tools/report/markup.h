// Puts data into the page as inert script elements, which nothing in a name can break out of.
#pragma once

#include <string>
#include <vector>

#include "reader/format/json_fields.h"

namespace hldump::tool {

void append_json(std::string &html, const char *kind, const Json &value);
// As base64. Returns the element's id, or null for no bytes.
Json append_bytes(std::string &html, const std::string &id, const std::vector<uint8_t> &bytes);

} // namespace hldump::tool
