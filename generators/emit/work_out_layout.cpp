#include "work_out_layout.h"

#include "../hooks/version_differences.h"
#include "find_ring_slot.h"

namespace hldump::internal {
namespace {

struct Flattening {
    Layout layout;
    std::vector<Expr> allocated_extents;
};

std::optional<Flattening> flatten(const Function &function, const Storage &storage, const Box &realized) {
    const std::vector<std::string> &args = function.args();
    Flattening result = {{std::vector<DimensionLayout>(args.size())}, std::vector<Expr>(args.size())};
    bool expressible = true;
    const auto late = [&](const Expr &e) {
        const Expr rewritten = in_terms_of_arguments(e);
        expressible &= rewritten.defined();
        return rewritten.defined() ? cast<int32_t>(rewritten) : Expr(1);
    };

    Expr stride = 1;
    for (const StorageDim &dim : function.schedule().storage_dims()) {
        const size_t d = std::find(args.begin(), args.end(), dim.var) - args.begin();
        Expr extent = storage[d].extent.defined() ? late(storage[d].extent) : realized[d].max - realized[d].min + 1;
        result.layout.dimensions[d] =
            storage[d].folded ? DimensionLayout{0, extent, stride} : DimensionLayout{realized[d].min, 0, stride};
        if (dim.bound.defined()) {
            extent = late(dim.bound);
        }
        if (dim.alignment.defined()) {
            const Expr alignment = late(dim.alignment);
            extent = (extent + alignment - 1) / alignment * alignment;
        }
        result.allocated_extents[d] = simplify(extent);
        stride = stride * extent;
    }
    return expressible ? std::optional(result) : std::nullopt;
}

enum class Fit { None, Possible, Exact };

// A constant where the plan has none may be a fold, or only what a loop's last iteration comes to.
Fit fit_of_extent(const Expr &planned, const Expr &actual) {
    if (!is_const(planned)) {
        return is_const(actual) ? Fit::Possible : Fit::Exact;
    }
    return equal(actual, planned) ? Fit::Exact : Fit::None;
}

// Only constant extents can be compared, but those are what folding makes. A small allocation's
// extents have been multiplied into one and rounded up, and a hoisted one's raised to their bounds.
Fit fit_of(const Flattening &flattening, const Function &function, const Allocate &allocation) {
    const std::vector<Expr> &planned = flattening.allocated_extents, &actual = allocation.extents;
    if (has_hoisted_storage(function) || !may_slide(function) || function.dimensions() == 0) {
        return Fit::Exact;
    }
    if (actual.size() == 1) {
        const Expr size = simplify(fold_left(planned, Mul::make));
        return !is_const(size) || equal(size, actual[0])            ? Fit::Exact
               : is_const(actual[0]) && can_prove(size < actual[0]) ? Fit::Possible
                                                                    : Fit::None;
    }
    Fit fit = actual.size() == planned.size() ? Fit::Exact : Fit::None;
    for (size_t d = 0; fit != Fit::None && d < actual.size(); d++) {
        fit = std::min(fit, fit_of_extent(planned[d], actual[d]));
    }
    return fit;
}

Expr element_count(const std::vector<Expr> &extents) {
    Expr count = cast<int64_t>(1);
    for (const Expr &extent : extents) {
        count *= extent;
    }
    return count;
}

// Moves the origin of the innermost dimension to the ring buffer's current slot.
std::optional<Layout> in_ring_slot(Flattening flattening, const Allocate &allocation, const Stmt &production,
                                   Lets &lets) {
    Layout &layout = flattening.layout;
    const auto innermost =
        std::find_if(layout.dimensions.begin(), layout.dimensions.end(),
                     [](const DimensionLayout &d) { return is_const_one(d.stride) && is_const_zero(d.fold); });
    if (innermost == layout.dimensions.end()) {
        return std::nullopt;
    }
    const Expr start =
        find_ring_slot(production, allocation.name, lets.bind(fold_left(flattening.allocated_extents, Mul::make)));
    if (!start.defined()) {
        return std::nullopt;
    }
    const Expr bound = lets.bind(start);
    innermost->origin -= bound;
    layout.is_known = bound >= 0;
    return layout;
}

} // namespace

Layout layout_of_buffer(const std::string &buffer, int dimensions) {
    Layout layout;
    for (int d = 0; d < dimensions; d++) {
        layout.dimensions.push_back(
            {buffer_field(buffer, Call::buffer_get_min, d), 0, buffer_field(buffer, Call::buffer_get_stride, d)});
    }
    return layout;
}

std::optional<Layout> layout_of_allocation(const StagePlan &stage, const Box &realized, const Allocate &allocation,
                                           const Stmt &production, Lets &lets) {
    std::vector<Flattening> candidates;
    for (const Storage &storage : stage.storages) {
        std::optional<Flattening> flattening = flatten(stage.function, storage, realized);
        if (!flattening) {
            return std::nullopt;
        }
        const Fit fit = fit_of(*flattening, stage.function, allocation);
        if (fit == Fit::Possible) {
            flattening->layout.fits = element_count(flattening->allocated_extents) <= element_count(allocation.extents);
        }
        const bool is_only_way = stage.storages.size() == 1;
        assumes::pass_order.check(fit != Fit::None || !is_only_way, "another size for " + allocation.name);
        if (fit == Fit::Exact || is_only_way) {
            candidates.push_back(*flattening);
        }
    }
    if (candidates.size() != 1) {
        return std::nullopt;
    }
    return is_ring_buffer(stage.function) ? in_ring_slot(candidates[0], allocation, production, lets)
                                          : candidates[0].layout;
}

} // namespace hldump::internal
