#include "find_needs.h"

#include "query_extern_stage.h"

namespace hldump::internal {
namespace {

// A bound that cannot be evaluated at run time is left open, which only clips less.
Interval bound_interval(const Interval &interval, Lets &lets) {
    const auto bind = [&](bool exists, const Expr &bound, const Expr &otherwise) {
        const Expr usable = exists ? in_terms_of_arguments(cast<int32_t>(bound)) : Expr();
        return usable.defined() ? lets.bind(usable) : otherwise;
    };
    return {bind(interval.has_lower_bound(), interval.min, Interval::neg_inf()),
            bind(interval.has_upper_bound(), interval.max, Interval::pos_inf())};
}

using Reads = std::map<std::string, Box>;

// Only one branch of a specialization runs.
void choose_reads(const Expr &condition, const Reads &chosen, Reads &otherwise) {
    const bool can_test = in_terms_of_arguments(condition).defined();
    for (const auto &[producer, box] : chosen) {
        Box &other = otherwise[producer];
        Box both = other;
        merge_boxes(both, box);
        for (size_t d = 0; can_test && d < other.size(); d++) {
            if (both[d].is_bounded()) {
                both[d] = {select(condition, box[d].min, other[d].min), select(condition, box[d].max, other[d].max)};
            }
        }
        other = both;
    }
}

Reads reads_in(const InlinedDefinition &definition, Scope<Interval> &scope, const Plan &plan) {
    for (const ReductionVariable &rvar : definition.rvars) {
        scope.push(rvar.var, Interval(rvar.min, rvar.min + rvar.extent - 1));
    }
    Reads reads;
    for (const Expr &e : definition.exprs) {
        for (const auto &[producer, box] : boxes_required(e, scope, plan.value_bounds)) {
            merge_boxes(reads[producer], box);
        }
    }
    for (const ReductionVariable &rvar : definition.rvars) {
        scope.pop(rvar.var);
    }
    const std::vector<InlinedDefinition> &specializations = definition.specializations;
    for (auto special = specializations.rbegin(); special != specializations.rend(); ++special) {
        choose_reads(special->condition, reads_in(*special, scope, plan), reads);
    }
    return reads;
}

Scope<Interval> scope_of(const Function &function, const Box &box) {
    Scope<Interval> scope;
    for (int d = 0; d < function.dimensions(); d++) {
        scope.push(function.args()[d], box[d]);
    }
    return scope;
}

Box everything(int dimensions) {
    return Box(std::vector<Interval>(dimensions, Interval::everything()));
}

} // namespace

const std::map<std::string, Box> &Needs::reads_of(const std::string &consumer, Lets &lets) {
    if (const auto found = reads_by_consumer.find(consumer); found != reads_by_consumer.end()) {
        return found->second;
    }
    const Function &function = plan.env.at(consumer);
    Box box = of(consumer, lets).box;
    std::map<std::string, Box> reads;
    if (function.has_extern_definition()) {
        const Expr proxy = function.extern_definition_proxy_expr();
        reads = proxy.defined() ? boxes_required(proxy, scope_of(function, box), plan.value_bounds)
                                : query_extern_stage(function, of(consumer, lets), plan, lets);
        // find_direct_calls would also list what these Funcs call.
        for (const ExternFuncArgument &argument : function.extern_arguments()) {
            if (argument.is_func()) {
                const Function producer(argument.func);
                reads.emplace(producer.name(), everything(producer.dimensions()));
            }
        }
    } else {
        // An update may read more of its own Func than is needed of it, so the last goes first.
        const std::vector<InlinedDefinition> &definitions = plan.stages.at(consumer).definitions;
        for (auto definition = definitions.rbegin(); definition != definitions.rend(); ++definition) {
            Scope<Interval> scope = scope_of(function, box);
            for (const auto &[producer, read] : reads_in(*definition, scope, plan)) {
                merge_boxes(reads[producer], read);
            }
            if (const auto own = reads.find(consumer); own != reads.end()) {
                merge_boxes(box, own->second);
                reads.erase(own);
            }
        }
    }
    return reads_by_consumer[consumer] = std::move(reads);
}

const Need &Needs::of(const std::string &stage, Lets &lets) {
    if (const auto found = known.find(stage); found != known.end()) {
        return found->second;
    }
    const Function &function = plan.env.at(stage);
    Need need = {{}, const_false()};
    if (plan.stages.at(stage).is_output) {
        const std::string buffer = function.output_buffers()[0].name();
        for (int d = 0; d < function.dimensions(); d++) {
            const Expr min = lets.bind(buffer_field(buffer, Call::buffer_get_min, d));
            need.box.push_back(Interval(min, lets.bind(min + buffer_field(buffer, Call::buffer_get_extent, d) - 1)));
        }
        need.live = const_true();
        return known[stage] = need;
    }

    bool is_read = false;
    for (const std::string &consumer : plan.stages.at(stage).consumers) {
        const std::map<std::string, Box> &reads = reads_of(consumer, lets);
        if (const auto read = reads.find(stage); read != reads.end()) {
            is_read = true;
            merge_boxes(need.box, read->second);
            need.live = need.live || of(consumer, lets).live;
        }
    }
    if (!is_read) {
        need = {everything(function.dimensions()), const_true()};
    }
    // Halide computes a Func whether or not the one arm that reads it is taken.
    need.box.used = Expr();
    for (Interval &interval : need.box.bounds) {
        interval = bound_interval(interval, lets);
    }
    add_what_slides(plan.stages.at(stage), need, lets);
    need.live = lets.bind(simplify(need.live));
    return known[stage] = need;
}

// An overhang on the side that a stage slides towards may be what a later production uses.
void Needs::add_what_slides(const StagePlan &stage, Need &need, Lets &lets) {
    for (const Slide &slide : stage.slides) {
        std::map<std::string, Need> outer = productions;
        for (const std::string &production : slide.across) {
            outer.erase(production);
        }
        if (outer.size() == productions.size()) {
            continue;
        }
        std::unique_ptr<Needs> &needs = outside[slide.across];
        needs = needs ? std::move(needs) : std::make_unique<Needs>(plan, outer);
        const Need &later = needs->of(stage.function.name(), lets);
        Interval &interval = need.box[slide.dimension];
        if (slide.slides_up) {
            interval.max = Interval::make_max(interval.max, later.box[slide.dimension].max);
        } else {
            interval.min = Interval::make_min(interval.min, later.box[slide.dimension].min);
        }
        interval = bound_interval(interval, lets);
        need.live = need.live || later.live;
    }
}

Box within_window(Box produced, const StagePlan &stage) {
    for (const Window &window : stage.windows) {
        Interval &interval = produced[window.dimension];
        if (window.slides_up) {
            interval.min = max(interval.min, interval.max - (window.extent - 1));
        } else {
            interval.max = min(interval.max, interval.min + (window.extent - 1));
        }
    }
    return produced;
}

Need clipped(const Box &box, const Need &need, Lets &lets) {
    Need result = {{}, need.live};
    for (size_t d = 0; d < box.size(); d++) {
        const Interval both = Interval::make_intersection(box[d], need.box[d]);
        result.box.push_back(Interval(lets.bind(both.min), lets.bind(both.max)));
        result.live = result.live && result.box[d].min <= result.box[d].max;
    }
    result.live = lets.bind(result.live);
    return result;
}

} // namespace hldump::internal
