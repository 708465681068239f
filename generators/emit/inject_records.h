// Turns a lowered pipeline with markers into one that records each region as it is produced:
//
//   produce f {                             let call = hldump_begin_call(...)
//     for x: f[x] = ...                     produce f {
//     trace("f", end_produce, region)  ->     for x: f[x] = ...
//   }                                         if (call) hldump_record_region(call, f, needed part of region)
//                                           }
#pragma once

#include "../hooks/lowering_hook.h"
#include "../plan/plan.h"

namespace hldump::internal {

// A pipeline that already records is returned as it is. `lower_plain` may be null.
Stmt inject_records(const Stmt &s, Plan plan, const std::string &algorithm,
                    const LoweringObserver::LowerPlain &lower_plain);

} // namespace hldump::internal
