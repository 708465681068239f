// Applies one update to a Func's cells.
#pragma once

#include "interpreter/evaluator.h"

namespace hldump::tool::interpreter {

class Updater {
public:
    // `state` has a region for each element. Writes outside it are dropped.
    Updater(Evaluator &evaluator, FuncId func, size_t definition, std::vector<Region> &state);

    // `box` bounds the pure variables.
    void apply(const Box &box);

private:
    // A machine's results are the predicate if there is one, then each store's coordinate and values.
    std::vector<NodeId> roots(std::optional<NodeId> only_value = std::nullopt) const;
    Register *const *coordinate(const Machine &machine, size_t store) const;
    Cell predicate(const Machine &machine, size_t lane) const;

    void write_row(Machine &machine, const Lanes *variables, size_t count);
    void write_lane(const Machine &machine, size_t store, const Places &places, size_t lane, bool is_certain);
    void write_each_place(const Machine &machine, const Lanes *variables, size_t lane);
    std::vector<Lanes> variables_at(const Lanes *variables, size_t lane) const;
    void accumulate_row(Machine &machine, Op op, const Lanes *variables, size_t count);
    bool accumulate(Op op, int64_t offset, const Cell &term, double terms);

    // A write whose place is in doubt puts every cell with the same pure coordinates in doubt.
    void spoil_slice(const Lanes *variables, size_t lane, Mark mark);
    void spread_spoilage();
    void mark_each_cell(const std::function<Mark(Mark)> &remark);

    Evaluator &evaluator_;
    const FuncId id_;
    const size_t index_;
    const Func &func_;
    const Definition &definition_;
    std::vector<Region> &state_;
    Machine &single_; // for one lane at a time
    std::map<Coord, Mark> spoiled_;
    std::vector<float> terms_; // of each cell, while a float accumulates along the RDom
};

} // namespace hldump::tool::interpreter
