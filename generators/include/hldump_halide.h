// hldump's side of the Halide compiler, for Generators and JIT programs.
#ifndef HLDUMP_HALIDE_H
#define HLDUMP_HALIDE_H

#include "Halide.h"

namespace hldump {

// Routes a JIT pipeline's debug_to_file calls through hldump. It adds to the pipeline's JIT externs,
// so call it after any set_jit_externs of your own. AOT pipelines need only link the runtime,
// except those from the C back end of Halide 21.
void attach(Halide::Pipeline pipeline);

// The same, for output.realize() and the like.
void attach(Halide::Func &output);

struct Options {
    // The stages to instrument, in the syntax of HLDUMP_FILTER, such as "blur*,-blur_y". The rest cost
    // nothing, and no setting can record them. Empty means all.
    std::string stages;
    // Whether captures hold every Func's definition and schedule, which lets the tool recompute and
    // verify values. If false, neither the compiled pipeline nor its captures have that text.
    bool algorithm = true;
};

// Makes the pipeline record every stored Func when it runs with HLDUMP_CAPTURE set. The schedule
// stays as it is, and may be written before or after this call. Includes attach.
void instrument(Halide::Pipeline pipeline);
void instrument(Halide::Pipeline pipeline, const Options &options);

// The same, for output.realize() and the like.
void instrument(Halide::Func &output);
void instrument(Halide::Func &output, const Options &options);

} // namespace hldump

#endif
