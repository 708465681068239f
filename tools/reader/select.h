// Picks frames and stages out of a dump.
#pragma once

#include "reader/dump.h"

namespace hldump::tool {

// An empty field selects everything.
struct Selection {
    std::vector<std::string> stages; // names or shell patterns
    std::optional<int64_t> frame;
    std::string pipeline;
};

// A name without Halide's numbering: "blur$2" gives "blur", and "f13" gives "f".
std::string base_name(std::string_view name);

// Which of `names` the patterns pick. A pattern that is one of the names picks only that one.
// Otherwise it is tried as a shell pattern or a Tuple's Func, and last as a base name.
std::vector<bool> match_names(const std::vector<std::string> &patterns, const std::vector<std::string> &names);

// Drops the rest of the dump. Refuses a selection that matches nothing, and says what there is.
void select(Dump &dump, const Selection &selection);

// Refuses a dump in which no stage has values, and says why.
void require_values(const Dump &dump);
// The one stage with values. Refuses a dump that has several, and says how to choose.
const Stage &only_stage(const Dump &dump);
// `stage` is one of the dump's own.
const Frame &frame_of(const Dump &dump, const Stage &stage);
size_t count_stages_with_values(const Dump &dump);

// "a, b, c", cut short where there are many.
std::string name_list(const std::vector<std::string> &names);
// Each name once, in pipeline order.
std::vector<std::string> stage_names(const Dump &dump);
std::vector<std::string> pipeline_names(const Dump &dump);

} // namespace hldump::tool
