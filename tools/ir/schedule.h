// Which directives there are, and what the tool needs to know from them.
#pragma once

#include "ir/algorithm.h"

namespace hldump::tool::ir {

// As the format has it: "rvar", "TailStrategy".
std::string_view argument_kind_name(DirectiveArgument::Kind kind);
std::optional<DirectiveArgument::Kind> argument_kind_named(std::string_view name);

// Refuses a directive that Halide does not have, or not with those arguments or on that subject.
// `definitions` is how many the Func has, and 0 for an argument's schedule.
void validate_schedule(const Schedule &schedule, size_t definitions);

// Whether it is `in` or `clone_in`, whose arguments are the wrapped Func and then its consumers.
bool makes_wrapper(const Directive &directive);

// Whether it comes from a capture that has only text.
bool is_text(const Schedule &schedule);

// Sets the Func's `memoized`, and each definition's `specialized` and `may_race`.
void infer_schedule_traits(Func &func);

} // namespace hldump::tool::ir
