#include "support/random_floats.h"

#include "support/random_exprs.h"

namespace test::random_parts {
namespace {

using namespace Halide;

// Each stage is defined everywhere, and has values near 1 in size.
class FloatChain {
public:
    static constexpr int width = 96, height = 12;

    explicit FloatChain(int seed) : dice_(seed), seed_(seed) {
        Buffer<float> image = normal_noise({width, height}, "in", seed);
        const auto mean = dice_.one_of<float>({0, 0, 0.5F, 3});
        image.for_each_value([&](float &value) { value += mean; });
        last = BoundaryConditions::repeat_image(image);
        last.compute_root();
        for (int count = dice_.between(2, 4), i = 0; i < count; i++) {
            // Func(name) would number the name from the second pipeline on.
            Func next(Internal::Function("s" + std::to_string(i)));
            // Every pipeline has a reduction or a scan.
            define(next, dice_.between(0, i == 0 ? 3 : 7));
            if (next.has_update_definition() || i + 1 == count || dice_.one_in(2)) {
                next.compute_root().vectorize(x_, dice_.one_of<int>({4, 8}));
            }
            last = next;
        }
    }

    Func last;

private:
    void define(Func &f, int kind) {
        switch (kind) {
        case 0:
            return define_dot_product(f);
        case 1:
            return define_running_sum(f);
        case 2:
        case 3:
            return define_recursive_filter(f);
        case 4:
            return define_resampling(f);
        case 5:
            return define_normalization(f);
        case 6:
            f(x_, y_) = 0.3F * last(x_ - 1, y_) + 0.9F * last(x_, y_) - 0.4F * last(x_ + 1, y_ + 1);
            return;
        default:
            f(x_, y_) = dice_.one_of<Expr>({1 / (1 + exp(-last(x_, y_))), max(last(x_, y_), 0.1F * last(x_, y_)),
                                            sqrt(last(x_, y_) * last(x_, y_) + 0.5F),
                                            select(last(x_, y_) > last(x_ + 1, y_), last(x_, y_), 0.7F)});
        }
    }

    void define_dot_product(Func &f) {
        const int terms = dice_.one_of<int>({16, 256, 1024, 4096}), order = dice_.between(0, 3);
        const Buffer<float> weights = normal_noise({terms}, f.name() + "_weights", ~seed_);
        const Expr weight = dice_.one_in(3) ? abs(weights(Expr(0))) / terms : Expr();
        const RDom r(0, terms);
        f(x_, y_) = 0.0F;
        f(x_, y_) += last((x_ + r) % width, (y_ + r / width) % height) *
                     (weight.defined() ? weight : weights(r) / std::sqrt(static_cast<float>(terms)));
        const RVar outer("outer"), inner("inner");
        const Var lane("lane");
        if (order == 0) {
            f.update().atomic().vectorize(r, 8);
        } else if (order == 1) {
            f.update()
                .split(r, outer, inner, 8)
                .rfactor(inner, lane)
                .compute_at(f, x_)
                .vectorize(lane)
                .update()
                .vectorize(lane);
        } else {
            f.update().vectorize(x_, 4).unroll(r, order == 2 ? 4 : 2);
        }
    }

    void define_running_sum(Func &f) {
        const RDom across(1, width - 1), down(1, height - 1);
        f(x_, y_) = last(x_, y_) / 8;
        f(across, y_) += f(across - 1, y_);
        f.update().vectorize(y_, 4);
        if (dice_.one_in(2)) {
            f(x_, down) += f(x_, down - 1);
            f.update(1).vectorize(x_, 8);
        }
    }

    void define_recursive_filter(Func &f) {
        const double radius = dice_.between(50, 97) / 100.0, angle = dice_.between(0, 30) / 10.0;
        const auto a = static_cast<float>(2 * radius * std::cos(angle)), b = static_cast<float>(radius * radius);
        const RDom r(2, width - 2);
        f(x_, y_) = last(x_, y_) * static_cast<float>(1 - radius);
        for (int passes = dice_.between(1, 2), step = dice_.one_of<int>({1, -1}); passes > 0; passes--, step = -step) {
            const Expr at = step > 0 ? Expr(r) : width - 1 - r;
            f(at, y_) = f(at, y_) * (passes == 1 ? 1 : 0.5F) + a * f(at - step, y_) - b * f(at - 2 * step, y_);
            Stage update = f.update(f.num_update_definitions() - 1);
            dice_.one_in(2) ? update.vectorize(y_, 4) : update.unroll(r, 2);
        }
    }

    void define_resampling(Func &f) {
        const auto factor = dice_.one_of<float>({0.5F, 0.3F, 1.0F / 3, 1.7F, 20.1F});
        Param<float> parameter(f.name() + "_scale");
        parameter.set(factor);
        const Expr scale = dice_.one_in(2) ? Expr(parameter) : Expr(factor);
        const Expr source = (dice_.one_in(2) ? (x_ + 0.5F) * scale : (x_ + 0.5F) / scale) - 0.5F;
        const Expr left = cast<int>(floor(source));
        f(x_, y_) = lerp(last(left % width, y_), last((left + 1) % width, y_), source - left);
    }

    void define_normalization(Func &f) {
        const RDom r(0, width);
        Func mean(Internal::Function(f.name() + "_mean")), spread(Internal::Function(f.name() + "_spread"));
        mean(y_) += last(r, y_) / width;
        spread(y_) += pow(last(r, y_) - mean(y_), 2) / width;
        f(x_, y_) = (last(x_, y_) - mean(y_)) / sqrt(spread(y_) + 0.01F);
        mean.compute_root();
        spread.compute_root();
    }

    Dice dice_;
    const int seed_;
    const Var x_{"x"}, y_{"y"};
};

} // namespace
} // namespace test::random_parts

Halide::Buffer<float> test::normal_noise(const std::vector<int> &size, const std::string &name, int seed) {
    random_parts::Dice dice(seed);
    Halide::Buffer<float> image(size, name);
    image.for_each_value([&](float &value) {
        constexpr int steps = 1 << 24;
        const double length = std::sqrt(-2 * std::log(dice.between(1, steps) / double{steps}));
        value = static_cast<float>(length * std::cos(2 * M_PI * dice.between(1, steps) / steps));
    });
    return image;
}

test::RandomFloats test::random_floats(int seed) {
    using random_parts::FloatChain;
    return {FloatChain(seed).last, {FloatChain::width, FloatChain::height}};
}
