// Asks an extern stage what it reads of each Func, which no definition says:
//
//   need of e: [0, 9]   ->   let ok = capturing && e(query, [0, 9]) == 0
//                            need of f: ok ? query's region : everything
#pragma once

#include "find_needs.h"

namespace hldump::internal {

std::map<std::string, Box> query_extern_stage(const Function &function, const Need &need, const Plan &plan, Lets &lets);

} // namespace hldump::internal
