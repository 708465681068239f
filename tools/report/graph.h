// Describes an algorithm for the page's graph and its panel of definitions.
#pragma once

#include <map>

#include "interpreter/algorithm.h"

namespace hldump::tool {

// The graph's nodes are the Funcs, and then the buffers that they read. This gives the latter.
std::map<std::string, size_t> input_nodes(const interpreter::Algorithm &algorithm);

// "sharp" or "line 40" for an unnamed Func, where that is known.
std::string func_hint(const interpreter::Algorithm &algorithm, interpreter::FuncId func);

// Its one blob is a list of the nodes, as JSON.
std::string algorithm_parcel(const interpreter::Algorithm &algorithm);

} // namespace hldump::tool
