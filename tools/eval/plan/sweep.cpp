#include "eval/plan/sweep.h"

namespace hldump::tool::eval {

std::optional<Accumulation> accumulation_in(const Definition &definition) {
    const Store &store = definition.stores[0];
    const auto reads_self = [&](NodeId id) { return definition.nodes[id].traits.reads_self; };
    const Node &value = definition.nodes[store.values[0]];
    const bool commutes = value.op == Op::add || value.op == Op::min || value.op == Op::max;
    if (!definition.reads_self || !definition.in_place || store.values.size() != 1 ||
        (!commutes && value.op != Op::sub) || (definition.where && reads_self(*definition.where)) ||
        std::any_of(store.at.begin(), store.at.end(), reads_self)) {
        return std::nullopt;
    }
    for (size_t side = 0; side < (commutes ? 2 : 1); side++) {
        const Node &self = definition.nodes[value.operands[side]];
        const bool is_self = self.op == Op::read && self.traits.reads_self &&
                             std::none_of(self.operands.begin(), self.operands.end(), reads_self);
        if (is_self && !reads_self(value.operands[1 - side])) {
            return Accumulation{value.op, value.operands[1 - side]};
        }
    }
    return std::nullopt;
}

Sweep::Sweep(const Definition &definition, const Box &box, const Box &domain) : loops_(box), rank_(box.size()) {
    // Dimension 0 is usually dense in memory, so it wins if it is long enough to fill the vectors.
    constexpr int64_t long_enough = 48;
    int64_t longest = 1;
    for (size_t d = 0; d < rank_; d++) {
        loops_[d].extent = definition.pure[d] ? loops_[d].extent : 1;
        if (loops_[d].extent > longest && (longest < long_enough || lane_variable != 0)) {
            longest = std::min<int64_t>(loops_[d].extent, max_lanes);
            lane_variable = d;
        }
    }
    loops_.insert(loops_.end(), domain.begin(), domain.end());
    const bool rdom_is_better =
        !domain.empty() &&
        (domain[0].extent >= long_enough ? longest < long_enough || lane_variable != 0 : domain[0].extent > longest);
    if (rdom_is_better && definition.stores.size() == 1 && (!definition.reads_self || accumulation_in(definition))) {
        lane_variable = rank_;
        is_along_rdom = true;
    }
    if (lane_variable) {
        // Rows of about one length, in whole vectors.
        constexpr int64_t most = max_lanes, vector = 8;
        const int64_t extent = std::max<int64_t>(loops_[*lane_variable].extent, 1), rows = (extent + most - 1) / most;
        row_length_ = (extent + rows * vector - 1) / (rows * vector) * vector;
    }
}

double Sweep::points() const {
    return volume_of(loops_);
}

double Sweep::rows() const {
    Box rows = loops_;
    if (lane_variable) {
        rows[*lane_variable].extent = (rows[*lane_variable].extent + row_length_ - 1) / row_length_;
    }
    return volume_of(rows);
}

} // namespace hldump::tool::eval
