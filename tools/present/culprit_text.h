// Puts into words what the interpreter knows of a finding.
#pragma once

#include "diagnose/check/check.h"
#include "present/table.h"
#include "reader/names.h"

namespace hldump::tool {

// "hist.update(0)", or the stage's name for a pure definition.
std::string definition_label(const Finding &finding);

// What follows the place in a headline: "it holds 3, but its definition gives 4". May be empty.
std::string culprit_summary(const Finding &finding);

// "6 values of out", for a finding with a culprit.
std::string reach_text(const Finding &finding);

// The expression, its operands, what it reached, the likely causes and how to accept it, indented.
void write_evidence(const Finding &finding, Text &text);
// The same in two lines, for a wrap that does not count.
void write_wrap_evidence(const Finding &finding, Text &text);

} // namespace hldump::tool
