// Where in the user's C++ or Python each definition was written.
#pragma once

#include "../hooks/halide_version.h"

namespace hldump::internal {

// Notes the present call stack for the Func's latest definition. Linking this file makes that happen
// for every definition, where Halide can be observed.
void note_source_line(const Function &function);

// "file:line" for a Func's pure or extern definition and then each update, or empty where it is not known.
using SourceLines = std::map<std::string, std::vector<std::string>>;

// For the Funcs that the user made, and not for copies of them.
SourceLines source_lines_of(const std::vector<Function> &outputs);

} // namespace hldump::internal
