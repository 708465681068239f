#include "eval/last_writes.h"

#include "eval/evaluator.h"
#include "eval/plan/sweep.h"

namespace hldump::tool::eval {

bool has_scan(const Func &func) {
    return std::any_of(func.definitions.begin(), func.definitions.end(),
                       [](const Definition &definition) { return !definition.in_place; });
}

std::optional<LastWrites> LastWrites::find(Evaluator &evaluator, FuncId func, const Region &region) {
    LastWrites writes;
    writes.func = func;
    writes.run_ = &evaluator.run;
    writes.times_.resize(region.size());
    const std::vector<Definition> &definitions = evaluator.run.func(func).definitions;
    for (size_t index = 1; index < definitions.size(); index++) {
        const Definition &definition = definitions[index];
        const std::optional<Box> &domain = evaluator.run.domain(func, index);
        const auto reads_self = [&](NodeId id) { return definition.nodes[id].traits.reads_self; };
        const auto is_open = [](const Register *lanes) { return !lanes->is_exact() || lanes->marks != nullptr; };
        for (const Store &store : definition.stores) {
            if (!domain || evaluator.run.is_domain_in_doubt(func, index) ||
                std::any_of(store.at.begin(), store.at.end(), reads_self)) {
                return std::nullopt;
            }
            // A write that a predicate may skip counts all the same.
            bool is_known = true;
            Sweep(definition, region.box(), *domain).for_each_row([&](const Lanes *variables, size_t count, bool) {
                const std::vector<Register *> &at = evaluator.evaluate_row(func, index, store.at, variables, count);
                is_known &= std::none_of(at.begin(), at.end(), is_open);
                const Places places(region.box(), region.strides(), at.data(), count);
                for (size_t lane = 0; lane < count; lane++) {
                    if (!places.is_outside(lane)) {
                        uint64_t &time = writes.times_[places[lane]];
                        time = std::max(time, writes.time_of(index, variables, lane));
                    }
                }
            });
            if (!is_known) {
                return std::nullopt;
            }
        }
    }
    return writes;
}

uint64_t LastWrites::time_of(size_t definition, const Lanes *variables, size_t lane) const {
    // Above any RDom that is within the limit on operations.
    constexpr int definition_shift = 42;
    const Box &domain = run_->domain(func, definition).value(); // NOLINT(bugprone-unchecked-optional-access)
    const Lanes *rvars = variables + run_->func(func).rank();
    uint64_t point = 0;
    for (size_t r = domain.size(); r-- > 0;) {
        point = point * domain[r].extent + (rvars[r].cell(lane).value.integer - domain[r].min);
    }
    return (uint64_t{definition} << definition_shift) + point;
}

} // namespace hldump::tool::eval
