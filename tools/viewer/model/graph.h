// Describes an algorithm for the page's graph and its panel of definitions.
#pragma once

#include <map>

#include "ir/algorithm.h"

namespace hldump::tool {

// The graph's nodes are the Funcs, and then the buffers that they read. This gives the latter.
std::map<std::string, size_t> input_nodes(const ir::Algorithm &algorithm);

// "sharp" or "line 40" for an unnamed Func, where that is known.
std::string func_hint(const ir::Algorithm &algorithm, ir::FuncId func);

// Its one blob is a list of the nodes, as JSON.
std::string algorithm_parcel(const ir::Algorithm &algorithm);

} // namespace hldump::tool
