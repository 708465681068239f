// A 12-bit RGGB Bayer frame to 8-bit RGB. Every stage is integer, so all targets agree exactly.

#include "Halide.h"
#include "hldump_halide.h"

namespace {

using namespace Halide;
using namespace Halide::ConciseCasts;

class Camera : public Generator<Camera> {
public:
    GeneratorParam<bool> dumps{"dumps", true};
    GeneratorParam<bool> instrumented{"instrumented", false};

    Input<Buffer<uint16_t, 2>> raw{"raw"};
    Input<uint16_t> black_level{"black_level", 64};
    // In 256ths.
    Input<uint16_t> red_gain{"red_gain", 512};
    Input<uint16_t> blue_gain{"blue_gain", 384};
    Output<Buffer<uint8_t, 3>> rgb{"rgb"};

    void generate() {
        // This mirror keeps the Bayer pattern's phase.
        Func mosaic = BoundaryConditions::mirror_interior(raw);

        // A hot pixel is brighter than all four neighbours of its colour.
        Expr brightest = max(mosaic(x - 2, y), mosaic(x + 2, y), mosaic(x, y - 2), mosaic(x, y + 2));
        denoised(x, y) = u16(max(i32(min(mosaic(x, y), brightest)) - black_level, 0));

        const auto at = [&](int dx, int dy) { return i32(denoised(x + dx, y + dy)); };
        Expr horizontal = (at(-1, 0) + at(1, 0) + 1) / 2;
        Expr vertical = (at(0, -1) + at(0, 1) + 1) / 2;
        Expr cross = (at(-1, 0) + at(1, 0) + at(0, -1) + at(0, 1) + 2) / 4;
        Expr diagonal = (at(-1, -1) + at(1, -1) + at(-1, 1) + at(1, 1) + 2) / 4;
        const auto by_site = [&](const Expr &red, const Expr &red_row, const Expr &blue_row, const Expr &blue) {
            return select(y % 2 == 0, select(x % 2 == 0, red, red_row), select(x % 2 == 0, blue_row, blue));
        };
        demosaiced(x, y, c) =
            u16(mux(c, {by_site(at(0, 0), horizontal, vertical, diagonal), by_site(cross, at(0, 0), at(0, 0), cross),
                        by_site(diagonal, vertical, horizontal, at(0, 0))}));

        Expr r = i32(demosaiced(x, y, 0)) * red_gain / 256;
        Expr g = i32(demosaiced(x, y, 1));
        Expr b = i32(demosaiced(x, y, 2)) * blue_gain / 256;
        corrected(x, y, c) = i16_sat(mux(c, {20 * r - 3 * g - b, -2 * r + 20 * g - 2 * b, -r - 3 * g + 20 * b}) / 16);

        curve(x) = u8(min(sqrt(f32(x * 16)), 255.0F));
        rgb(x, y, c) = curve(clamp(i32(corrected(x, y, c)), 0, 4095));

        if (instrumented) {
            hldump::instrument(get_pipeline());
        }
    }

    void schedule() {
        const int lanes = natural_vector_size<uint16_t>();
        rgb.dim(2).set_bounds(0, 3);
        curve.compute_root();
        denoised.compute_root().align_storage(x, 32).vectorize(x, lanes).parallel(y, 16, TailStrategy::GuardWithIf);
        demosaiced.reorder_storage(c, x, y);
        for (Func stage : {demosaiced, corrected, Func(rgb)}) {
            stage.compute_root().bound(c, 0, 3).reorder(c, x, y).unroll(c);
            stage.vectorize(x, lanes).parallel(y, 16, TailStrategy::GuardWithIf);
        }

        if (dumps) {
            denoised.debug_to_file("camera_denoised.tiff");
            demosaiced.debug_to_file("camera_demosaiced.npy");
            corrected.debug_to_file("camera_corrected.mat");
            curve.debug_to_file("camera_curve.tmp");
            Func(rgb).debug_to_file("camera_rgb.tiff");
        }
    }

private:
    Var x{"x"}, y{"y"}, c{"c"};
    Func denoised{"denoised"}, demosaiced{"demosaiced"}, corrected{"corrected"}, curve{"curve"};
};

} // namespace

HALIDE_REGISTER_GENERATOR(Camera, camera)
