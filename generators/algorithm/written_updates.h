// Keeps each reduction as the user wrote it, since rfactor overwrites it.
//
//     m() += t(r);
//     m.update().split(r, ro, ri, 2).rfactor(ro, u);
//
// leaves only `m() += m_intm(ro)`, and a wrong rewrite would be checked against itself.
#pragma once

#include "describe_definition.h"

namespace hldump::internal {

// Notes the Func's latest definition.
void note_written_form(const Function &function);

// By a Func's name and the index of its update.
using WrittenUpdates = std::map<std::pair<std::string, size_t>, DescribedDefinition>;

// Those that have been rewritten since they were noted.
WrittenUpdates rewritten_updates(const std::vector<Function> &outputs);

} // namespace hldump::internal
