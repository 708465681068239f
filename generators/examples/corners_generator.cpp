// The Harris corner response, in parallel tiles, with the gradients in a sliding window.

#include "Halide.h"
#include "hldump_halide.h"

namespace {

using namespace Halide;

class Corners : public Generator<Corners> {
public:
    GeneratorParam<bool> dumps{"dumps", true};
    GeneratorParam<bool> instrumented{"instrumented", false};
    // Forgets that a pixel can be darker than the black level.
    GeneratorParam<bool> planted_bug{"planted_bug", false};

    Input<Buffer<uint8_t, 2>> image{"image"};
    Input<float> black_level{"black_level", 16.0F};
    Output<Buffer<float, 2>> response{"response"};

    void generate() {
        // The square root evens out photon noise.
        Func padded = BoundaryConditions::repeat_edge(image);
        Expr light = cast<float>(padded(x, y)) - black_level;
        amplitude(x, y) = sqrt(planted_bug ? light : max(light, 0.0F));
        grey(x, y) = amplitude(x, y) / std::sqrt(255.0F);

        const auto sobel = [&](int dx, int dy) {
            const auto side = [&](int sign) {
                return grey(x + sign * dx - dy, y + sign * dy - dx) + 2 * grey(x + sign * dx, y + sign * dy) +
                       grey(x + sign * dx + dy, y + sign * dy + dx);
            };
            return (side(1) - side(-1)) / 8;
        };
        gradient_x(x, y) = sobel(1, 0);
        gradient_y(x, y) = sobel(0, 1);

        const auto window_sum = [&](const Func &a, const Func &b) {
            Expr total = 0.0F;
            for (int dy = -1; dy <= 1; dy++) {
                for (int dx = -1; dx <= 1; dx++) {
                    total += a(x + dx, y + dy) * b(x + dx, y + dy);
                }
            }
            return total;
        };
        Expr xx = window_sum(gradient_x, gradient_x);
        Expr xy = window_sum(gradient_x, gradient_y);
        Expr yy = window_sum(gradient_y, gradient_y);
        response(x, y) = xx * yy - xy * xy - 0.04F * (xx + yy) * (xx + yy);

        if (instrumented) {
            hldump::instrument(get_pipeline());
        }
    }

    void schedule() {
        const int lanes = natural_vector_size<float>();
        Var xi("xi"), yi("yi");
        response.tile(x, y, xi, yi, 128, 64, TailStrategy::GuardWithIf).vectorize(xi, lanes).parallel(y);
        grey.compute_root().vectorize(x, lanes).parallel(y, 32, TailStrategy::GuardWithIf);
        for (Func gradient : {gradient_x, gradient_y}) {
            gradient.store_at(response, x).compute_at(response, yi).vectorize(x, lanes, TailStrategy::GuardWithIf);
        }

        if (dumps) {
            grey.debug_to_file("corners_grey.tiff");
            Func(response).debug_to_file("corners_response.npy");
        }
    }

private:
    Var x{"x"}, y{"y"};
    Func amplitude{"amplitude"}, grey{"grey"}, gradient_x{"gradient_x"}, gradient_y{"gradient_y"};
};

} // namespace

HALIDE_REGISTER_GENERATOR(Corners, corners)
