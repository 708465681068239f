#pragma once

#include "find_needs.h"

namespace hldump::internal {

// What an extern stage reads of each Func in order to produce `need`, from its own bounds query.
// The query is made only while capturing.
std::map<std::string, Box> extern_reads(const Function &function, const Need &need, const Plan &plan, Lets &lets);

} // namespace hldump::internal
