#include "ratios.h"

namespace {

class Ratios : public Halide::Generator<Ratios> {
public:
    Input<Buffer<float, 2>> image{"image"};
    Output<Buffer<float, 2>> result{"result"};

    void generate() {
        result = ratios(image);
        image.set_estimates({{0, 1024}, {0, 1024}});
        result.set_estimates({{0, 1024}, {0, 1024}});
    }
};

} // namespace

HALIDE_REGISTER_GENERATOR(Ratios, ratios)
