#include "support/random_pipeline.h"

#include "support/random_exprs.h"

namespace test::random_parts {
namespace {

using namespace Halide;

constexpr int input_width = 20, input_height = 14;

struct Node {
    Func func;
    std::set<size_t> producers; // positions among the nodes
    bool is_local = true;       // each of its values can be computed without the others
    bool has_sum = false;
};

std::vector<Type> types_for(bool is_exact) {
    std::vector<Type> types = {Bool(), UInt(8), UInt(16), UInt(32), UInt(64), Int(8), Int(16), Int(32), Int(64)};
    if (!is_exact) {
        types.insert(types.end(), {Float(16), BFloat(16), Float(64), Float(64)});
        types.insert(types.end(), 8, Float(32));
    }
    return types;
}

class AlgorithmMaker {
public:
    AlgorithmMaker(int seed, Planter &planter)
        : is_exact(seed % 3 == 0), dice_(seed), planter_(planter), exprs_(dice_, planter, types_for(is_exact)) {
        Param<int> parameter("level");
        parameter.set(dice_.between(0, 50));
        exprs_.parameters = {parameter};
        add_input<uint16_t>("first");
        is_exact ? add_input<int8_t>("second") : add_input<float>("second");
        const int count = dice_.between(4, 6), updated = dice_.between(0, count - 2);
        for (int i = 0; i < count; i++) {
            // Each has an update, so that it has a place for every kind of change.
            add_func("s" + std::to_string(i), i == updated || (i + 1 < count && dice_.one_in(3)));
        }
    }

    const bool is_exact;
    const Var x{"x"}, y{"y"};
    std::vector<Node> nodes;
    std::vector<Func> bounded_inputs;

private:
    static constexpr size_t inputs = 2;

    template<typename T>
    void add_input(const std::string &name) {
        Buffer<T> image(input_width, input_height, name);
        for (int row = 0; row < input_height; row++) {
            for (int column = 0; column < input_width; column++) {
                planter_.here = Planted{name, std::nullopt, {column, row}};
                const int drawn = dice_.between(0, 60000);
                const int number = drawn + (planter_.changes(Change::input_pixel) ? 5003 : 0);
                image(column, row) = std::is_integral_v<T> ? static_cast<T>(number) : static_cast<T>(number / 700.0);
            }
        }
        using namespace BoundaryConditions;
        const int kind = dice_.between(0, 4);
        bounded_inputs.push_back(kind == 0   ? repeat_edge(image)
                                 : kind == 1 ? repeat_image(image)
                                 : kind == 2 ? mirror_image(image)
                                 : kind == 3 ? mirror_interior(image)
                                             : constant_exterior(image, cast<T>(3)));
        exprs_.producers.push_back({bounded_inputs.back(), {type_of<T>()}});
    }

    void add_func(const std::string &name, bool has_updates) {
        // Func(name) would number the name from the second pipeline on.
        Node node{Func(Internal::Function(name)), {}};
        Func &f = node.func;
        planter_.here = Planted{name};
        exprs_.read.clear();
        std::vector<Type> types = {exprs_.any_type()};
        if (!has_updates && dice_.one_in(4)) {
            types.push_back(exprs_.any_type());
            const Expr first = exprs_.make(types[0], x, y, 1);
            f(x, y) = Tuple(first, exprs_.make(types[1], x, y, 1));
        } else if (!has_updates) {
            f(x, y) = exprs_.make(types[0], x, y, 2);
        } else if (dice_.one_in(5)) {
            types = {types[0].is_bool() ? UInt(8) : types[0], Int(32)};
            define_argmax(f, types[0]);
        } else {
            types[0] = types[0].is_bool() ? Int(32) : types[0];
            f(x, y) = exprs_.make(types[0], x, y, 1);
            for (int count = dice_.between(1, 2); count > 0; count--) {
                node.is_local &= add_update(f, types[0]);
            }
        }
        for (const size_t position : exprs_.read) {
            if (position >= inputs) {
                node.producers.insert(position - inputs);
            }
        }
        for (const auto &[callee, function] : Internal::find_direct_calls(f.function())) {
            node.has_sum |= callee.rfind("sum", 0) == 0;
        }
        exprs_.producers.push_back({f, types});
        nodes.push_back(node);
    }

    std::string begin_update(const Func &f) {
        const int update = f.num_update_definitions();
        planter_.here = Planted{f.name(), static_cast<size_t>(update)};
        return f.name() + "_r" + std::to_string(update);
    }

    void define_argmax(Func &f, Type type) {
        f(x, y) = Tuple(exprs_.make(type, x, y, 0), 0);
        const RDom r(1, 3, begin_update(f));
        const Expr value = exprs_.make(type, x + r, y, 0), best = f(x, y)[0];
        const Expr wins = exprs_.either(value > best, value < best);
        f(x, y) = Tuple(select(wins, value, best), select(wins, r, f(x, y)[1]));
    }

    // Returns whether it stays within one value.
    bool add_update(Func &f, Type type) {
        const std::string name = begin_update(f);
        const auto combined = [&](const Expr &a, const Expr &b) { return exprs_.either(a + b, a - b); };
        // What a sum of that many small terms must be followed by.
        const auto tame = [&](int terms) {
            if (is_fragile(type)) {
                f(x, y) = ExprMaker::tamed({f(x, y), terms * ExprMaker::small});
            }
        };
        switch (dice_.between(0, 4)) {
        case 0: {
            RDom r({{-1, 3}, {0, 2}}, name);
            if (dice_.one_in(2)) {
                r.where(dice_.one_in(2) ? r.x != r.y : exprs_.index(x + r.x, y) < 5);
            }
            f(x, y) = combined(f(x, y), exprs_.make(type, x + r.x, y + r.y, 0));
            tame(7);
            return true;
        }
        case 1: {
            const RDom r(0, 4, name);
            const Expr value = exprs_.make(type, x, y + r, 0);
            f(x, y) = exprs_.either(max(f(x, y), value), min(f(x, y), value));
            return true;
        }
        case 2: {
            const RDom r(1, 11, name);
            if (dice_.one_in(2)) {
                f(r, y) = combined(f(r, y), f(r - 1, y));
            } else {
                f(x, 11 - r) = combined(f(x, 11 - r), f(x, 12 - r) / 2);
            }
            tame(12);
            return false;
        }
        case 3: {
            const RDom r(0, 15, name);
            const Expr bin = exprs_.index(r, y);
            f(bin, y) = combined(f(bin, y), exprs_.constant(type));
            tame(3);
            return false;
        }
        default: {
            const Expr other = exprs_.make(type, x, 3, 0);
            f(x, 2) = exprs_.either(min(f(x, 3), other), max(f(x, 3), other));
            return false;
        }
        }
    }

    Dice dice_;
    Planter &planter_;
    ExprMaker exprs_;
};

// Goes from the output back, so that each Func's consumers are placed before it.
class Scheduler {
public:
    Scheduler(AlgorithmMaker &algorithm, int seed)
        : nodes_(algorithm.nodes), x_(algorithm.x), y_(algorithm.y), dice_(seed), places_(nodes_.size()) {
    }

    void schedule() {
        for (size_t i = nodes_.size(); i-- > 0;) {
            const bool is_inlined = i + 1 < nodes_.size() && place(i);
            if (!is_inlined) {
                arrange_loops(i);
            }
            for (const size_t producer : nodes_[i].producers) {
                Place &place = places_[producer];
                const std::set<size_t> hosts = is_inlined ? places_[i].hosts : std::set<size_t>{i};
                place.hosts.insert(hosts.begin(), hosts.end());
                place.is_read_inline |= is_inlined || nodes_[i].has_sum;
            }
        }
    }

private:
    struct Place {
        std::set<size_t> hosts; // the stored Funcs that read it
        bool is_read_inline = false;
        bool is_at_root = true, is_parallel = false;
        std::vector<Var> loops{}; // in which a producer may be computed, outermost first
    };

    // Returns whether it is inlined. No chain is, since Halide takes exponential time over those.
    bool place(size_t i) {
        Func f = nodes_[i].func;
        Place &place = places_[i];
        if (nodes_[i].is_local && !place.is_read_inline && dice_.one_in(f.has_update_definition() ? 4 : 2)) {
            return true;
        }
        const size_t host = *place.hosts.begin();
        const std::vector<Var> &loops = places_[host].loops;
        if (place.hosts.size() > 1 || loops.empty() || dice_.one_in(4)) {
            f.compute_root();
        } else {
            const int level = dice_.between(0, static_cast<int>(loops.size()) - 1);
            f.compute_at(nodes_[host].func, loops[level]);
            place.is_at_root = false;
            if (level > 0 && dice_.one_in(2)) {
                f.store_at(nodes_[host].func, loops[0]);
            } else if (places_[host].is_at_root && !places_[host].is_parallel && dice_.one_in(3)) {
                f.store_root();
            }
        }
        if (dice_.one_in(5)) {
            f.reorder_storage(y_, x_);
        }
        return false;
    }

    void arrange_loops(size_t i) {
        Func f = nodes_[i].func;
        Place &place = places_[i];
        const Var xi("xi"), yi("yi");
        if (f.has_update_definition()) {
            if (dice_.one_in(2)) {
                f.vectorize(x_, 4, TailStrategy::RoundUp);
            }
            for (int update = 0; update < f.num_update_definitions(); update++) {
                if (nodes_[i].is_local && dice_.one_in(2)) {
                    f.update(update).vectorize(x_, 4, TailStrategy::GuardWithIf);
                } else {
                    f.update(update).unscheduled();
                }
            }
            return;
        }
        place.loops = {y_};
        if (!dice_.one_in(3)) {
            const bool is_output = i + 1 == nodes_.size();
            const int width = dice_.one_of<int>({4, 8}), height = dice_.between(2, 6);
            f.tile(x_, y_, xi, yi, width, height,
                   dice_.one_of<TailStrategy>({TailStrategy::GuardWithIf, TailStrategy::ShiftInwards,
                                               is_output ? TailStrategy::Auto : TailStrategy::RoundUp}));
            if (!dice_.one_in(3)) {
                f.vectorize(xi);
            }
            place.loops = {y_, x_, yi};
        }
        place.is_parallel = place.is_at_root && dice_.one_in(3);
        if (place.is_parallel) {
            f.parallel(y_);
        }
    }

    std::vector<Node> &nodes_;
    const Var x_, y_;
    Dice dice_;
    std::vector<Place> places_;
};

RandomPipeline follow(const Recipe &recipe) {
    Planter counter(recipe.change, -1);
    if (recipe.change) {
        const AlgorithmMaker rehearsal(recipe.algorithm, counter);
    }
    Planter planter(recipe.change, counter.places == 0 ? -1 : Dice(recipe.place).between(0, counter.places - 1));
    AlgorithmMaker algorithm(recipe.algorithm, planter);
    if (recipe.schedule) {
        Scheduler(algorithm, *recipe.schedule).schedule();
    }
    for (Node &node : algorithm.nodes) {
        if (!recipe.schedule) {
            node.func.compute_root();
        }
    }
    // Halide splits every loop that has a boundary condition inlined, which takes long to compile.
    Dice dice(~recipe.schedule.value_or(0));
    for (Func &input : algorithm.bounded_inputs) {
        if (!recipe.schedule || !dice.one_in(4)) {
            input.compute_root();
        }
    }
    return {algorithm.nodes.back().func, {22, 13}, algorithm.is_exact, planter.planted};
}

} // namespace
} // namespace test::random_parts

test::RandomPipeline test::random_pipeline(const Recipe &recipe) {
    return random_parts::follow(recipe);
}
