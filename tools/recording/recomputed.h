// Gives values to the Funcs that a capture does not hold, from its algorithm and its stored stages.
//
// A recomputed stage is an ordinary Stage of one record, over the region that its consumers need.
// Nothing is evaluated until it is loaded, and load(stage, piece_within(stage, box)) evaluates only
// that box. Stage::recompute tells it from a stored one, and takes boxes outside the region too.
// Loading refuses work past the interpreter's limits, and a whole region of which nothing can be known.
#pragma once

#include "reader/select.h"
#include "recording/recording.h"

namespace hldump::tool {

// Hears of values that cannot be known, which the mask leaves out. It is called on the thread that loads.
using Warn = std::function<void(const std::string &)>;

// select(), with more names: "f.pure" and "f.update(0)" add a stage for f as that definition leaves
// it, and an unnamed Func answers to its variable's name. The new stages have no values yet.
void select_funcs(Dump &dump, const Selection &selection);

// Fills in the stages that have no records but can be recomputed. Pointers to stages stay valid, and
// a copy of one outlives the dump. Call it after check() or diff(), which would take these as stored.
// Refuses an algorithm that is damaged.
void add_recomputed(Dump &dump, const Warn &warn = nullptr);

// Both, as commands do: only a selection that names stages has any recomputed.
void select_recomputing(Dump &dump, const Selection &selection, const Warn &warn = nullptr);

// What a stage stands for in the algorithm.
struct FuncState {
    ir::Element element;
    std::optional<size_t> definitions; // how many have been applied, where the name says
};

std::optional<FuncState> find_state(const ir::Algorithm &algorithm, std::string_view stage);

// "f.pure" after one definition, "f.update(0)" after two.
std::string state_name(const std::string &stage, size_t definitions);

// "recomputed (inlined)", or nothing for a stage that was not.
std::string recomputed_text(const Stage &stage);

} // namespace hldump::tool
