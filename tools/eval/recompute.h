// Works out the values of a Func that the capture does not hold.
#pragma once

#include "eval/run.h"

namespace hldump::tool::eval {

// Which of a Func's definitions have been applied: 1 for the pure one alone, 2 for it and update(0),
// and so on. Nothing means all of them.
using DefinitionCount = std::optional<size_t>;

// What the consumers of each Func need of it. It is cheap, though it loads any stage that decides
// a coordinate.
class NeededRegions {
public:
    explicit NeededRegions(const Run &run);

    // For a stored Func this is the region of its records, widened by what its later updates read.
    // Nothing where no consumer is known to need it, or its coordinates have no useful bound.
    std::optional<Box> of(FuncId func, DefinitionCount definitions = std::nullopt) const;

private:
    const Run &run_;
    std::vector<std::optional<Box>> regions_;
};

struct Recomputed {
    Values values;                             // the mask leaves out those that cannot be known
    std::map<std::string, uint64_t> undecided; // how many of those there are, by reason
};

// Evaluates the definitions from the nearest stored producers, even if the Func is stored itself.
// Floats are rounded after each operation, in the order written. Refuses an extern stage, and work
// past the run's limits.
Recomputed recompute(const Run &run, Element element, const Box &region, DefinitionCount definitions = std::nullopt);

} // namespace hldump::tool::eval
