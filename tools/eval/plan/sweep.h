// The order in which a definition's points are visited, a row of lanes at a time.
#pragma once

#include "core/box.h"
#include "eval/kernels/lanes.h"

namespace hldump::tool::eval {

// In an update of the form f(i) = f(i) op term, where nothing else depends on f.
struct Accumulation {
    Op op;
    NodeId term;
};

std::optional<Accumulation> accumulation_in(const Definition &definition);

// An update follows its RDom's order, but takes a row of pure coordinates at once. If it has no long
// one, and its points do not depend on each other or only accumulate, it takes a row of the RDom.
class Sweep {
public:
    // `box` bounds the pure variables.
    Sweep(const Definition &definition, const Box &box, const Box &domain);

    // The variable that varies along a row, if any does.
    std::optional<size_t> lane_variable;
    bool is_along_rdom = false;

    double points() const;
    double rows() const;

    // Calls visit(variables, count, starts_rdom) for each row.
    template<typename Visit>
    void for_each_row(const Visit &visit) const {
        if (points() == 0) {
            return;
        }
        std::vector<Lanes> variables;
        for (const Span &loop : loops_) {
            variables.push_back(Lanes::ramp(loop.min));
        }
        size_t moved = loops_.size();
        do {
            size_t count = 1;
            if (lane_variable) {
                Lanes &lanes = variables[*lane_variable];
                count = std::min<int64_t>(row_length_, loops_[*lane_variable].end() - lanes.base);
                lanes.step = count > 1 ? 1 : 0;
            }
            visit(variables.data(), count, moved >= loops_.size() - rank_);
            moved = advance(variables);
        } while (moved < loops_.size());
    }

private:
    // Returns how many loops ended, RVars being the innermost.
    size_t advance(std::vector<Lanes> &variables) const {
        for (size_t depth = 0; depth < loops_.size(); depth++) {
            const size_t v = depth + rank_ < loops_.size() ? depth + rank_ : depth + rank_ - loops_.size();
            variables[v].base += v == lane_variable ? row_length_ : 1;
            if (variables[v].base < loops_[v].end()) {
                return depth;
            }
            variables[v].base = loops_[v].min;
        }
        return loops_.size();
    }

    Box loops_; // by variable
    size_t rank_;
    int64_t row_length_ = 1;
};

} // namespace hldump::tool::eval
