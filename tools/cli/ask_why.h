// Finds the frames and the value that a question to why is about.
#pragma once

#include "diagnose/why/why.h"

namespace hldump::tool {

// Asks why of whole dumps, whose `named_stage` stands for the question's. With no coordinate it
// starts from what check or diff finds, and the path is empty if that is nothing.
WhyResult ask_why(Dump a, std::optional<Dump> b, const PairSelection &selection, WhyQuestion question);

} // namespace hldump::tool
