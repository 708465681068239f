// Writes what one definition computes, as the JSON of docs/algorithm-format.md.
#pragma once

#include "../hooks/halide_version.h"
#include "json_text.h"

namespace hldump::internal {

struct DescribedDefinition {
    json::Object object;
    std::set<std::string> funcs_read;
};

DescribedDefinition describe_definition(const Definition &definition);

} // namespace hldump::internal
