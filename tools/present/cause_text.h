// Puts the cause of a difference into words.
#pragma once

#include "diagnose/diff/diff.h"
#include "present/table.h"

namespace hldump::tool {

// One sentence.
std::string cause_text(const DiffCause &cause);

// That and its evidence, or why there is none.
void write_cause(const DiffResult &result, Text &text);

//     A  f(x) = g(x) * 2
//                 ^
//     B  f(x) = g(x + 1) * 2
//                 ^^^^^
void write_change(const DefinitionChange &change, Text &text);

} // namespace hldump::tool
