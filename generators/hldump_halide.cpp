// All that runs beside the Halide compiler, as one translation unit.

#include "include/hldump_halide.h"

#include "hooks/assumptions.cpp"
#include "hooks/lowered_names.cpp"
#include "hooks/lowering_hook.cpp"
#include "hooks/lowering_target.cpp"
#include "hooks/markers.cpp"
#include "hooks/pipeline_of.cpp"
#include "hooks/rehearsal.cpp"

#include "algorithm/describe_algorithm.cpp"
#include "algorithm/describe_schedule.cpp"
#include "algorithm/flatten_exprs.cpp"

#include "plan/plan_capture.cpp"
#include "plan/study_slides.cpp"
#include "plan/study_windows.cpp"

#include "clip/find_needs.cpp"
#include "clip/find_reachable.cpp"
#include "clip/late_expr.cpp"
#include "clip/query_extern_stage.cpp"

#include "emit/attach.cpp"
#include "emit/find_ring_slot.cpp"
#include "emit/inject_records.cpp"
#include "emit/redirect_dumps.cpp"
#include "emit/relay_errors.cpp"
#include "emit/remove_markers.cpp"
#include "emit/runtime_calls.cpp"
#include "emit/work_out_layout.cpp"

namespace hldump::internal {
namespace {

// Plants markers as lowering begins, and turns them into records as it ends.
class Instrumentation : public LoweringObserver {
public:
    Instrumentation(const Pipeline &pipeline, const Options &given) : options(given) {
        for (const Func &output : pipeline.outputs()) {
            outputs.push_back(output.function());
        }
    }

    void lowering_began(const Environment &copies, const Target &target) override {
        Rehearsal rehearsal(outputs, target);
        if (options.algorithm) {
            algorithm = describe_algorithm(rehearsal.env, rehearsal.order, rehearsal.outputs, target);
        }
        plan = plan_capture(rehearsal);
        for (const auto &[name, stage] : plan.stages) {
            if (stage.is_marked()) {
                Function(copies.at(name)).trace_realizations();
            }
        }
    }

    Stmt lowering_ended(const Stmt &s) override {
        return inject_records(s, std::exchange(plan, {}), std::exchange(algorithm, {}));
    }

private:
    Options options;
    std::vector<Function> outputs;
    Plan plan;
    std::string algorithm;
};

} // namespace
} // namespace hldump::internal

void hldump::instrument(Halide::Pipeline pipeline, const Options &options) {
    attach(pipeline);
    internal::observe_lowering(pipeline, std::make_shared<internal::Instrumentation>(pipeline, options));
}

void hldump::instrument(Halide::Pipeline pipeline) {
    instrument(std::move(pipeline), Options());
}

void hldump::instrument(Halide::Func &output, const Options &options) {
    instrument(internal::pipeline_of(output), options);
}

void hldump::instrument(Halide::Func &output) {
    instrument(output, Options());
}
