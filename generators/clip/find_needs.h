// The part of each stage that the outputs depend on. A schedule may compute more, from memory that
// nothing wrote, and a capture that showed it would blame a correct pipeline.
//
//   out(x) = f(x - 1) + f(x + 1)            need of f: [out.min - 1, out.max + 1]
//   out.split(x, xo, xi, 8, RoundUp)   ->   (and not up to the next multiple of 8)
#pragma once

#include "../plan/plan.h"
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
        : plan(pipeline), productions(std::move(known_regions)), known(productions) {
    }

    // What is needed now, or will be after it has slid. Binds in `lets` whatever an earlier call has not.
    const Need &of(const std::string &stage, Lets &lets);

private:
    const Plan &plan;
    std::map<std::string, Need> productions, known;
    std::map<std::string, std::map<std::string, Box>> reads_by_consumer;
    std::map<std::set<std::string>, std::unique_ptr<Needs>> outside; // by the productions left out

    void add_what_slides(const StagePlan &stage, Need &need, Lets &lets);
    const std::map<std::string, Box> &reads_of(const std::string &consumer, Lets &lets);
};

// The part of a produced region that its iteration would compute if nothing slid.
Box within_window(Box produced, const StagePlan &stage);

// The part of `box`, whose bounds are all finite, that is needed.
Need clipped(const Box &box, const Need &need, Lets &lets);

} // namespace hldump::internal
