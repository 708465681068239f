// Finds the value to ask why about, after a check or a diff.
#pragma once

#include "diagnose/check/check.h"
#include "diagnose/diff/diff.h"

namespace hldump::tool {

// A stored value in which a finding or a cause shows, and from which why leads to it.
struct Showing {
    const Frame *a, *b;
    std::string stage;
    Coord coord;
};

// The finding is of a stage.
std::pair<std::string, Coord> value_showing(const Finding &finding);
std::optional<Showing> value_showing(const DiffResult &result);
// The first difference, whatever its cause.
std::optional<Showing> first_showing(const DiffResult &result);

// The first value that differs and is undecided, by A's name. Nothing if there is a cause. It checks
// the stage once more, with the diff's tolerances.
std::optional<Showing> first_undecided(const DiffResult &result, const Tolerances &tolerances);

} // namespace hldump::tool
