// A pruned dense layer with ReLU, applied at each position of a batch of feature maps.

#include "Halide.h"
#include "hldump_halide.h"

namespace {

using namespace Halide;

class Layer : public Generator<Layer> {
public:
    GeneratorParam<bool> dumps{"dumps", true};
    GeneratorParam<bool> instrumented{"instrumented", false};

    Input<Buffer<float, 4>> features{"features"}; // channel, x, y, batch
    // Row-major, with one row for each bias.
    Input<Buffer<float, 2>> weights{"weights"};
    Input<Buffer<float, 2>> mask{"mask"};
    Input<Buffer<float, 1>> bias{"bias"};
    Output<Buffer<float, 4>> activations{"activations"};

    void generate() {
        channel = RDom(0, weights.dim(0).extent(), "channel");
        // Clamping lets the schedule compute whole vectors of rows.
        Expr last_row = bias.dim(0).extent() - 1;
        pruned(c, row) = weights(c, clamp(row, 0, last_row)) * mask(c, clamp(row, 0, last_row));
        sums(row, x, y, n) = bias(clamp(row, 0, last_row));
        sums(row, x, y, n) += pruned(channel, row) * features(channel, x, y, n);
        activations(row, x, y, n) = max(sums(row, x, y, n), 0.0F);

        if (instrumented) {
            hldump::instrument(get_pipeline());
        }
    }

    void schedule() {
        const int lanes = natural_vector_size<float>();
        Var rows("rows"), line("line");
        activations.split(row, row, rows, 4 * lanes, TailStrategy::GuardWithIf).vectorize(rows, lanes);
        activations.fuse(y, n, line).parallel(line);
        sums.compute_at(activations, row).bound_extent(row, 4 * lanes).vectorize(row);
        sums.update().reorder(row, channel).vectorize(row);
        pruned.compute_root().reorder_storage(row, c);

        if (dumps) {
            pruned.debug_to_file("layer_pruned.mat");
            Func(activations).debug_to_file("layer_activations.npy");
        }
    }

private:
    Var c{"c"}, row{"row"}, x{"x"}, y{"y"}, n{"n"};
    RDom channel;
    Func pruned{"pruned"}, sums{"sums"};
};

} // namespace

HALIDE_REGISTER_GENERATOR(Layer, layer)
