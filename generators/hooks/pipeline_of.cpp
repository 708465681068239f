#include "pipeline_of.h"

#include "assumptions.h"

namespace hldump::internal {

// Access rules do not apply to the arguments of an explicit instantiation, which is the one lawful
// way to reach a private member.
template<typename Tag, auto Member>
struct Expose {
    friend auto pointer_to(Tag /*tag*/) {
        return Member;
    }
};

struct PipelineOfFunc {
    friend auto pointer_to(PipelineOfFunc);
};
struct ContentsOfPipeline {
    friend auto pointer_to(ContentsOfPipeline);
};

// The compiler checks these two, and shows the line of one that is broken.
template struct Expose<PipelineOfFunc, &Func::pipeline>;         // hldump's assumption "private-members"
template struct Expose<ContentsOfPipeline, &Pipeline::contents>; // hldump's assumption "private-members"

Pipeline pipeline_of(Func &output) {
    if (!output.defined()) {
        refuse("Func " + output.name() + " has no definition yet");
    }
    return (output.*pointer_to(PipelineOfFunc()))();
}

UnownedPipeline::UnownedPipeline(const Pipeline &pipeline)
    : contents((pipeline.*pointer_to(ContentsOfPipeline())).get()) {
}

Pipeline UnownedPipeline::get() const {
    Pipeline pipeline;
    pipeline.*pointer_to(ContentsOfPipeline()) = contents;
    return pipeline;
}

} // namespace hldump::internal
