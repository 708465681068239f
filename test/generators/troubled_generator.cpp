// A pipeline that can go wrong in each of its stages. Every value of `first` is the call's tag.

#include "hldump_halide.h"

namespace {

class Troubled : public Halide::Generator<Troubled> {
public:
    Input<Buffer<float>> input{"input", 1};
    Input<int> tag{"tag"};
    Input<int> trouble{"trouble"};
    Input<int> limit{"limit"};
    Output<Buffer<float>> output{"output", 1};

    void generate() {
        Var x("x");
        Func first("first"), second("second"), outside("outside");
        first(x) = input(x) + tag;
        second(x) = first(x) * 2;
        outside.define_extern("troubled_stage", {second, Expr(trouble)}, Float(32), 1);
        output(x) = require(x < limit, outside(x), "call", tag, "is out of bounds");

        first.compute_root();
        second.compute_root();
        outside.compute_root();
        output.parallel(x);
        hldump::instrument(get_pipeline());
    }
};

} // namespace

HALIDE_REGISTER_GENERATOR(Troubled, troubled)
