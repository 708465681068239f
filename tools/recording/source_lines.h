// Shows where in the user's program a Func was written, and tells unnamed Funcs apart.
#pragma once

#include "ir/algorithm.h"

namespace hldump::tool {

// "file:line" of a definition, where 0 is the pure or extern one. Empty where it is not known.
std::string source_of(const ir::Func &func, size_t definition = 0);

// The text of that line without its indent, or nothing. Only text that has the hash which the capture
// gives for it is ever returned, so a capture cannot show its reader what its author did not know.
std::string source_text(const ir::Algorithm &algorithm, const std::string &source);

// "file:line: text", or as much of that as is known.
std::string quoted_source(const ir::Algorithm &algorithm, const std::string &source);

// The variable that holds an unnamed Func, where its line shows that.
std::string variable_of(const ir::Algorithm &algorithm, ir::FuncId id);

// What follows the name of an unnamed Func: "sharp, unsharp.cpp:40". Empty for any other, or with no line.
std::string unnamed_label(const ir::Algorithm &algorithm, ir::FuncId id);

// "f13 (sharp, unsharp.cpp:40)", or only the name.
std::string labelled(const ir::Algorithm &algorithm, ir::FuncId func, const std::string &name);

// How to get source lines, if the algorithm has none.
std::string source_hint(const ir::Algorithm &algorithm);

} // namespace hldump::tool
