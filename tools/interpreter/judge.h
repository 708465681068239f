// Compares one tile of a stored Func with its definition.
//
// One pass bounds every value, and settles nearly all. A scan is then taken step by step, and what rounding
// leaves open is tried against the variants.
#pragma once

#include "interpreter/tile_outcomes.h"

namespace hldump::tool::interpreter {

// One piece of one element of a stored Func.
struct Subject {
    Element element;
    const Piece &piece;
    Tightness tightness;
};

// Elements of one Func that were recorded over one box, and so share an evaluation.
struct Case {
    std::vector<Subject> subjects;
    bool is_smooth; // as for a Referee
    bool has_ties;  // or records that disagree
};

// Gives a tally for each subject. Wraps in the definitions of `known_wraps` are not looked for.
std::vector<Tally> judge(Evaluator &evaluator, const Case &tried, const Box &tile, const VerifyOptions &options,
                         const std::set<DefinitionId> &known_wraps);

// Whether the user meant the Inf or the overflow at a site, on the way to `reached`. For one thread.
std::function<bool(const Site &)> meant_sites(const Algorithm &algorithm, Element reached,
                                              const VerifyOptions &options);

// The first value of a recorded stage with definitions that verify() would not count as verified. Throws TooCostly.
std::optional<Coord> first_unverified(const Run &run, Element stage, const VerifyOptions &options);

} // namespace hldump::tool::interpreter
