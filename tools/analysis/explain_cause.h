// Puts the cause of a difference into words.
#pragma once

#include "analysis/diff.h"

namespace hldump::tool {

// One sentence.
std::string cause_text(const DiffCause &cause);

// That and its evidence, or why there is none.
void write_cause(const DiffResult &result, Text &text);

} // namespace hldump::tool
