// A 32x24 thermal sensor's counts to a false-colour picture, with a dump in each of four formats.

#include "Halide.h"
#include "hldump_halide.h"

namespace {

using namespace Halide;
using namespace Halide::ConciseCasts;

class Thermal : public Generator<Thermal> {
public:
    Input<Buffer<uint16_t, 2>> counts{"counts"};
    Output<Buffer<uint8_t, 3>> picture{"picture"};

    void generate() {
        Var x("x"), y("y"), c("c");
        Func decidegrees("decidegrees"), smoothed("smoothed"), palette("palette"), coloured("coloured");
        decidegrees(x, y) = i16(counts(clamp(x, 0, 31), clamp(y, 0, 23)) / 4) - 100;
        smoothed(x, y) = f32(decidegrees(x - 1, y) + 2 * decidegrees(x, y) + decidegrees(x + 1, y)) * 0.25F;
        palette(x, c) = u8(clamp(3 * x - 255 * c, 0, 255));
        coloured(x, y, c) = palette(clamp(i32(smoothed(x, y)) / 2, 0, 255), c);
        picture(x, y, c) = coloured(31 - x, y, c);

        // With constant sizes every stage goes on the stack, so the firmware needs no allocator.
        picture.bound(x, 0, 32).bound(y, 0, 24).bound(c, 0, 3);
        decidegrees.compute_root().debug_to_file("decidegrees.mat");
        smoothed.compute_root().reorder_storage(y, x).debug_to_file("smoothed.npy");
        palette.compute_root().debug_to_file("palette.tmp");
        coloured.compute_root().reorder_storage(c, x, y).debug_to_file("coloured.tiff");

        // Halide 21's C back end cannot compile debug_to_file without it.
        hldump::attach(get_pipeline());
    }
};

} // namespace

HALIDE_REGISTER_GENERATOR(Thermal, thermal)
