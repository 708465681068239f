// Writes what one definition computes, as the JSON of docs/algorithm-format.md.
#pragma once

#include "../hooks/halide_version.h"
#include "json_text.h"

namespace hldump::internal {

struct DescribedDefinition {
    json::Object object;
    std::set<std::string> funcs_read;
    bool asks_about_target = false; // which only lowering answers
};

// The pure one, and then the updates.
std::vector<Definition> all_definitions_of(const Function &function);

// `called` gets the Funcs that it reads.
DescribedDefinition describe_definition(const Definition &definition,
                                        std::map<std::string, FunctionPtr> *called = nullptr);

} // namespace hldump::internal
