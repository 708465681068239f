// Shares tiles among threads, each with an evaluator of its own.
#pragma once

#include "eval/evaluator.h"

namespace hldump::tool::eval {

// Calls work(evaluator, i) for each i below `count`, and reports progress as `task`. If any throws,
// the rest are dropped and the exception is passed on.
void for_each_tile(const Run &run, std::string_view task, size_t count,
                   const std::function<void(Evaluator &, size_t)> &work);

} // namespace hldump::tool::eval
