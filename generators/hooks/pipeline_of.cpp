#include "pipeline_of.h"

#include "assumptions.h"

namespace hldump::internal {

// Access rules do not apply to the arguments of an explicit instantiation, which is the one lawful
// way to reach a private member.
template<auto Member>
struct Expose {
    friend Pipeline call_private_pipeline(Func &output) {
        static_assert(std::is_same_v<decltype(Member), Pipeline (Func::*)()>,
                      "hldump: the assumption \"private-pipeline\" does not hold for this Halide: "
                      "Func::pipeline() gives the Pipeline that the Func realizes");
        return (output.*Member)();
    }
};
Pipeline call_private_pipeline(Func &output);
template struct Expose<&Func::pipeline>; // hldump assumes "private-pipeline": that this member exists

Pipeline pipeline_of(Func &output) {
    if (!output.defined()) {
        refuse("Func " + output.name() + " has no definition yet");
    }
    return call_private_pipeline(output);
}

} // namespace hldump::internal
