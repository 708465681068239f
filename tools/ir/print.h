// Puts definitions into words, much as they were written.
#pragma once

#include "ir/algorithm.h"

namespace hldump::tool::ir {

// Text beyond this many characters is replaced by "...".
constexpr size_t usual_length = 160;

// "in(x + 1) * 0.5f"
std::string expression_text(const Algorithm &algorithm, const Definition &definition, NodeId node,
                            size_t length = usual_length);

// "sum(x) = sum(x) + in(r$x) for r$x in RDom(0, 9)". Definition 0 is the pure one.
std::string definition_text(const Algorithm &algorithm, FuncId id, size_t index, size_t length = usual_length);

// What a Func is, in a line: its last definition, or that it is an extern stage or a wrapper.
std::string summary_text(const Algorithm &algorithm, FuncId id, size_t length = usual_length);

// "made from in, gain; used by blur". It looks through unnamed Funcs for the nearest with names.
std::string neighbours_text(const Algorithm &algorithm, FuncId func);

// Whether Halide made the name up, as it does "f13", "sum$2" and "repeat_edge".
bool is_unnamed(const Func &func);

} // namespace hldump::tool::ir
