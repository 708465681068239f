// Puts definitions into words, much as they were written.
#pragma once

#include "ir/algorithm.h"

namespace hldump::tool::ir {

// Text beyond this many characters is replaced by "...".
constexpr size_t usual_length = 160;

// "in(x + 1) * 0.5f"
std::string expression_text(const Algorithm &algorithm, const Definition &definition, NodeId node,
                            size_t length = usual_length);

// One use of a node in a definition: where each node on the way to it is referred to, from a root down.
using Path = std::vector<const NodeId *>;

struct Printed {
    std::string text;
    std::vector<std::pair<size_t, size_t>> spans; // the start and length of each part that was asked for, in order
};

// "sum(x) = sum(x) + in(r.x) for r.x in RDom(0, 9)". Definition 0 is the pure one.
Printed print_definition(const Algorithm &algorithm, FuncId id, size_t index, size_t length,
                         const std::vector<Path> &parts);

inline std::string definition_text(const Algorithm &algorithm, FuncId id, size_t index, size_t length = usual_length) {
    return print_definition(algorithm, id, index, length, {}).text;
}

// "r.x" for what Halide calls "r$x". Any other name stays as it is.
std::string variable_text(std::string name);

// What a read, an input or a param refers to: "f", "f.1" or an argument.
std::string read_name(const Algorithm &algorithm, const Node &node);

// What a Func is, in a line: its last definition, or that it is an extern stage or a wrapper.
std::string summary_text(const Algorithm &algorithm, FuncId id, size_t length = usual_length);

// "made from in, gain; used by blur". It looks through unnamed Funcs for the nearest with names.
std::string neighbours_text(const Algorithm &algorithm, FuncId func);

// Whether Halide made the name up, as it does "f13", "sum$2" and "repeat_edge".
bool is_unnamed(const Func &func);

} // namespace hldump::tool::ir
