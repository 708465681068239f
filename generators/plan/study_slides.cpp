// Halide does not say along which loop it slid a Func. But it takes the outer loops first, and
// serial ones only. So with the loops inside a production made parallel, what still slides does so
// from outside it.

#include "study_slides.h"

#include "../hooks/lowered_names.h"
#include "../hooks/version_differences.h"

namespace hldump::internal {
namespace {

struct BoundOf {
    StagePlan *stage;
    size_t dimension;
    bool is_min;
};
using Bounds = std::map<std::string, BoundOf>;

// The names of the bounds that sliding replaces.
Bounds slidable_bounds(Plan &plan) {
    Bounds bounds;
    for (auto &[name, stage] : plan.stages) {
        const Function &function = stage.function;
        for (size_t d = 0; may_slide(function) && d < function.args().size(); d++) {
            for (const bool is_min : {true, false}) {
                bounds[bound_name(function, function.updates().size(), d, is_min)] = {&stage, d, is_min};
            }
        }
    }
    return bounds;
}

// Also gives each bound a variable of ours for its value, so that a replaced one stands out.
class StopInnerSliding : public IRMutator {
public:
    bool stopped_a_loop = false;

    StopInnerSliding(const Bounds &slidable, size_t enclosing_productions)
        : bounds(slidable), deepest(enclosing_productions) {
    }

private:
    const Bounds &bounds;
    size_t deepest, depth = 0;

    using IRMutator::visit;

    Stmt visit(const ProducerConsumer *node) override {
        const ScopedValue<size_t> scoped(depth, depth + (node->is_producer ? 1 : 0));
        return IRMutator::visit(node);
    }

    Stmt visit(const For *loop) override {
        const Stmt body = mutate(loop->body);
        stopped_a_loop |= depth > deepest;
        return with_type_and_body(*loop, depth > deepest ? ForType::Parallel : loop->for_type, body);
    }

    Stmt visit(const LetStmt *let) override {
        if (bounds.count(let->name) == 0) {
            return IRMutator::visit(let);
        }
        const std::string ours = own_prefix + let->name;
        return LetStmt::make(ours, let->value,
                             LetStmt::make(let->name, Variable::make(Int(32), ours), mutate(let->body)));
    }
};

// A slide is found again at each greater depth.
void add(std::vector<Slide> &slides, const Slide &slide) {
    const auto covers = [&](const Slide &known) {
        return known.dimension == slide.dimension && known.slides_up == slide.slides_up &&
               std::includes(known.across.begin(), known.across.end(), slide.across.begin(), slide.across.end());
    };
    if (std::none_of(slides.begin(), slides.end(), covers)) {
        slides.push_back(slide);
    }
}

class FindSlides : public IRVisitor {
public:
    FindSlides(const Bounds &slidable, size_t enclosing_productions)
        : bounds(slidable), deepest(enclosing_productions) {
    }

private:
    const Bounds &bounds;
    size_t deepest;
    std::vector<std::string> productions;
    std::vector<BoundOf> replaced;

    using IRVisitor::visit;

    void visit(const ProducerConsumer *node) override {
        if (!node->is_producer) {
            return IRVisitor::visit(node);
        }
        for (const auto &[stage, dimension, is_min] : replaced) {
            if (stage->function.name() == node->name && productions.size() > deepest) {
                add(stage->slides, {dimension, is_min, {productions.begin() + ptrdiff_t(deepest), productions.end()}});
            }
        }
        productions.push_back(node->name);
        IRVisitor::visit(node);
        productions.pop_back();
    }

    void visit(const LetStmt *let) override {
        const auto bound = bounds.find(let->name);
        const auto *value = let->value.as<Variable>();
        if (bound == bounds.end() || (value != nullptr && value->name == own_prefix + let->name)) {
            return let->body.accept(this);
        }
        replaced.push_back(bound->second);
        let->body.accept(this);
        replaced.pop_back();
    }
};

} // namespace

void study_slides(const Stmt &before_sliding, const Rehearsal &rehearsal, Plan &plan) {
    const Bounds bounds = slidable_bounds(plan);
    for (size_t depth = 1; !bounds.empty(); depth++) {
        StopInnerSliding stop(bounds, depth);
        const Stmt outer_loops = mutated(stop, before_sliding);
        if (!stop.stopped_a_loop) {
            break;
        }
        FindSlides find_slides(bounds, depth);
        rehearsal.slide_windows(outer_loops).accept(&find_slides);
    }
}

} // namespace hldump::internal
