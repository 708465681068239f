// The smallest pipeline that shows who dumped it, for the tests that build it in many ways.

#include "Halide.h"
#include "hldump_halide.h"

namespace {

using namespace Halide;

class Ramp : public Generator<Ramp> {
public:
    GeneratorParam<std::string> file{"file", "stage.tiff"};
    GeneratorParam<bool> attached{"attached", false};
    GeneratorParam<bool> instrumented{"instrumented", false};

    Input<int32_t> offset{"offset"};
    Output<Buffer<uint16_t, 3>> doubled{"doubled"};

    void generate() {
        Var x("x"), y("y"), c("c"), xi("xi"), yi("yi");
        Func stage("stage");
        stage(x, y, c) = cast<uint16_t>(offset + x + 100 * y + 10000 * c);
        doubled(x, y, c) = stage(x - 1, y, c) * 2;

        stage.compute_root().reorder_storage(c, x, y).debug_to_file(file);
        if (get_target().has_gpu_feature()) {
            stage.gpu_tile(x, y, xi, yi, 8, 4, TailStrategy::GuardWithIf);
            doubled.gpu_tile(x, y, xi, yi, 8, 4, TailStrategy::GuardWithIf);
        }
        if (attached) {
            hldump::attach(get_pipeline());
        }
        if (instrumented) {
            hldump::instrument(get_pipeline());
        }
    }
};

} // namespace

HALIDE_REGISTER_GENERATOR(Ramp, ramp)
