// What the safetensors reader and writer agree on.
#pragma once

#include <string>

#include "core/element.h"

namespace hldump::tool {

// "F32"
std::string safetensors_dtype(Type type);

// A file of one tensor has its mins under this key of the metadata, and one of several has each
// tensor's under "<key>:<tensor>".
constexpr const char *safetensors_min_key = "halide_min";

} // namespace hldump::tool
