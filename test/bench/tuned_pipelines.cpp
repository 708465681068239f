// Pipelines in the styles that tuned code has, and that the examples lack.

#include "contestant.h"
#include "hldump_halide.h"

namespace bench {
namespace {

using namespace Halide;

Buffer<float> noise(const std::vector<int> &extents, const std::string &name) {
    Buffer<float> buffer(extents, name);
    uint32_t state = 1;
    buffer.for_each_value([&](float &value) { value = float((state = state * 1664525 + 1013904223) >> 8) / 0x1p24F; });
    return buffer;
}

// A 3x3 layer whose sums stay in registers, with the weights and the image staged beside them.
Func convolution(const ImageParam &image, int lanes) {
    const Var c("c"), x("x"), y("y"), co("co"), xo("xo");
    const RDom r(0, 64, 0, 3, 0, 3);
    const Buffer<float> values = noise({64, 3, 3, 64}, "weight_values");
    Func weights("weights"), sums("sums"), out("out");
    weights(c, x, y, co) = values(c, x, y, co);
    sums(c, x, y) = 0.0F;
    sums(c, x, y) += weights(c, r.y, r.z, r.x) * image(r.x, x + r.y, y + r.z);
    out(c, x, y) = max(sums(c, x, y), 0.0F);

    out.bound(c, 0, 64).tile(c, x, co, xo, c, x, 2 * lanes, 4, TailStrategy::RoundUp);
    out.vectorize(c, lanes).unroll(c).unroll(x).parallel(y);
    sums.compute_at(out, co).vectorize(c, lanes).unroll(c).unroll(x);
    sums.update().reorder(c, x, y, r.x, r.y, r.z).vectorize(c, lanes).unroll(c).unroll(x);
    weights.in().compute_at(sums, r.x).vectorize(c, lanes).unroll(c);
    ImageParam(image).in().compute_at(sums, x).unroll(_0);
    return out;
}

// Boosts the detail at each of eight levels.
Func pyramid(const ImageParam &image, int lanes) {
    const Var x("x"), y("y"), yi("yi");
    const auto halved = [&](const Func &f) {
        Func rows, both;
        rows(x, y) = f(x, 2 * y - 1) + 2 * f(x, 2 * y) + f(x, 2 * y + 1);
        both(x, y) = (rows(2 * x - 1, y) + 2 * rows(2 * x, y) + rows(2 * x + 1, y)) / 16;
        both.compute_root().parallel(y, 8, TailStrategy::GuardWithIf).vectorize(x, lanes);
        rows.compute_at(both, y).vectorize(x, lanes);
        return both;
    };
    const auto doubled = [&](const Func &f) {
        Func rows, both;
        rows(x, y) = (f(x / 2, y) + f((x + 1) / 2, y)) / 2;
        both(x, y) = (rows(x, y / 2) + rows(x, (y + 1) / 2)) / 2;
        return both;
    };
    std::vector<Func> levels = {BoundaryConditions::repeat_edge(image)};
    while (levels.size() < 8) {
        levels.push_back(halved(levels.back()));
    }
    Func out = levels.back();
    for (size_t level = levels.size() - 1; level-- > 0;) {
        Func finer;
        finer(x, y) = doubled(out)(x, y) + 1.5F * (levels[level](x, y) - doubled(levels[level + 1])(x, y));
        out = finer.compute_root().parallel(y, 8, TailStrategy::GuardWithIf).vectorize(x, lanes);
    }
    return out;
}

// Down and up each column, then the same on the transpose.
Func recursive(const ImageParam &image, int lanes) {
    const Var x("x"), y("y"), xi("xi"), yi("yi");
    Func out = image;
    for (const Expr &height : {image.height(), image.width()}) {
        const RDom r(1, height - 1);
        const Expr up = height - 1 - r;
        Func smooth, turned;
        smooth(x, y) = out(x, y);
        smooth(x, r) = 0.9F * smooth(x, r - 1) + 0.1F * smooth(x, r);
        smooth(x, up) = 0.9F * smooth(x, up + 1) + 0.1F * smooth(x, up);
        turned(x, y) = smooth(y, x);
        turned.compute_root().tile(x, y, xi, yi, lanes, 2 * lanes).vectorize(xi).parallel(y);
        smooth.compute_at(turned, y).vectorize(x, lanes);
        for (const int update : {0, 1}) {
            smooth.update(update).reorder(x, r).vectorize(x, lanes, TailStrategy::GuardWithIf);
        }
        out = turned;
    }
    return out;
}

// In each period, one is stored by rows and one at root. The rest are inlined.
Func small_funcs(const ImageParam &image, int lanes, int count, int period) {
    const Var x("x"), y("y");
    Func out = BoundaryConditions::repeat_edge(image), by_rows;
    for (int i = 1; i <= count; i++) {
        Func next;
        next(x, y) = i % period == 6 ? (out(x, y) + out(x + 1, y)) / 2 : out(x, y) * 0.99F + float(i % 7) / 100;
        if (i % period == 5) {
            by_rows = next;
        } else if (i % period == 0) {
            next.compute_root().vectorize(x, lanes);
            by_rows.compute_at(next, y).vectorize(x, lanes);
        }
        out = next;
    }
    return out;
}

Pipeline built(const Func &output, Build build) {
    Pipeline pipeline(output);
    if (build == Build::Instrumented) {
        hldump::instrument(pipeline);
    }
    return pipeline;
}

} // namespace

Contestant tuned_pipeline(const std::string &name) {
    const Target target = get_jit_target_from_environment();
    const int lanes = target.natural_vector_size<float>();
    // With many more of them stored, LLVM would take minutes.
    const auto thousand = [](const ImageParam &image, int width) { return small_funcs(image, width, 1000, 40); };
    struct Case {
        Func (*define)(const ImageParam &, int);
        std::vector<int> input, output;
    };
    const Case chosen = std::map<std::string, Case>{{"convolution", {convolution, {64, 402, 402}, {64, 400, 400}}},
                                                    {"pyramid", {pyramid, {4000, 3000}, {4000, 3000}}},
                                                    {"recursive", {recursive, {4000, 3000}, {4000, 3000}}},
                                                    {"thousand", {thousand, {512, 512}, {512, 512}}}}
                            .at(name);

    ImageParam image(Float(32), int(chosen.input.size()), "image");
    image.set(noise(chosen.input, "values"));
    std::map<Build, Pipeline> pipelines;
    for (const Build build : {Build::Plain, Build::Instrumented}) {
        pipelines[build] = built(chosen.define(image, lanes), build);
        pipelines[build].compile_jit(target);
    }
    return [pipelines, output = Buffer<float>(chosen.output)](Build build) mutable {
        pipelines.at(build).realize(output);
        return std::string_view(reinterpret_cast<const char *>(output.data()), output.size_in_bytes());
    };
}

std::function<void()> lowering_of(int funcs, Build build) {
    const Target target = get_jit_target_from_environment();
    const ImageParam image(Float(32), 2, "image");
    Pipeline pipeline = built(small_funcs(image, target.natural_vector_size<float>(), funcs, 10), build);
    return [=]() mutable { pipeline.compile_to_module({image}, "small_funcs", target); };
}

} // namespace bench
