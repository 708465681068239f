// The part of each stage that the outputs depend on. A schedule may compute more, from memory that
// nothing wrote, and a capture that showed it would blame a correct pipeline.
#pragma once

#include "../plan/plan_capture.h"
#include "late_expr.h"

namespace hldump::internal {

struct Need {
    Box box;
    Expr live; // false where a box that it came from was empty
};

// Works back from regions that are known: the outputs' buffers, or the tiles being produced.
// The outputs alone are not enough, since a tile's overhang may lie inside another tile.
class Needs {
public:
    Needs(const Plan &pipeline, std::map<std::string, Need> known_regions)
        : plan(pipeline), known(std::move(known_regions)) {
    }

    // Binds in `lets` whatever an earlier call has not.
    const Need &of(const std::string &stage, Lets &lets);

private:
    const Plan &plan;
    std::map<std::string, Need> known;
    std::map<std::string, std::map<std::string, Box>> reads_by_consumer;

    const std::map<std::string, Box> &reads_of(const std::string &consumer, Lets &lets);
};

// What the productions that enclose a stage need of it, now or after it has slid.
Need needed_within(const std::map<std::string, Need> &productions, const StagePlan &stage, const Plan &plan,
                   Lets &lets);

// The part of `box`, whose bounds are all finite, that is needed.
Need clipped(const Box &box, const Need &need, Lets &lets);

} // namespace hldump::internal
