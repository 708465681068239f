// Each of hldump's assumptions about Halide, broken in turn, must be named in an error.

#include <gmock/gmock.h>

#include "../../generators/hooks/assumptions.h"
#include "../../generators/hooks/lowering_hook.h"
#include "scenario.h"
#include "support/scratch_directory.h"

namespace test {
namespace {

using hldump::internal::conventions;
using hldump::internal::Conventions;
using hldump::internal::Environment;
using testing::AllOf;
using testing::HasSubstr;

class Assumptions : public InScratchDirectory {
protected:
    ImageParam input{Float(32), 2, "input"};
    Func pair{"pair"}, inlined{"inlined"}, out{"out"};
    Pipeline pipeline;

    Assumptions() {
        input.set(Buffer<float>(8, 64).fill(1));
        pair(x, y) = {input(clamp(x, 0, input.width() - 1), clamp(y, 0, 63)), x};
        inlined(x, y) = pair(min(x, input.width()), y - 1)[0] + pair(x, y + 1)[1];
        out(x, y) = inlined(x, y);
        pipeline = Pipeline(out);
        hldump::instrument(pipeline);
    }

    ~Assumptions() override {
        conventions() = {};
    }

    std::string error_from_running(const Target &target = get_jit_target_from_environment()) {
        const Capturing capturing("run.tar");
        try {
            pipeline.invalidate_cache();
            pipeline.realize({8, 40}, target);
        } catch (const Error &error) {
            return error.what();
        }
        return "";
    }

    static auto names(const std::string &assumption) {
        return AllOf(HasSubstr("assumption \"" + assumption + '"'),
                     HasSubstr("Halide " + std::to_string(HALIDE_MAJOR)));
    }

    void expect_named(const std::string &assumption, const std::function<void(Conventions &)> &change) {
        change(conventions());
        EXPECT_THAT(error_from_running(), names(assumption));
        conventions() = {};
    }

    // Stands for a Halide whose lowering does something that the rehearsal does not.
    void while_lowering(const std::function<void(const Environment &)> &change) {
        struct Meddler : hldump::internal::LoweringObserver {
            std::function<void(const Environment &)> meddle;
            void lowering_began(const Environment &copies, const Target & /*target*/) override {
                meddle(copies);
            }
            Internal::Stmt lowering_ended(const Internal::Stmt &s, const LowerPlain & /*lower_plain*/) override {
                return s;
            }
        };
        const auto meddler = std::make_shared<Meddler>();
        meddler->meddle = change;
        hldump::internal::observe_lowering(pipeline, meddler);
    }
};

TEST_F(Assumptions, NamesAndPositions) {
    pair.store_root().compute_at(out, y);
    ASSERT_EQ(error_from_running(), "");
    expect_named("markers", [](Conventions &c) { c.trace_function = "other"; });
    expect_named("trace-arguments", [](Conventions &c) { c.trace_name = 10; });
    expect_named("trace-arguments", [](Conventions &c) { c.trace_coordinates = 1; });
    expect_named("trace-arguments", [](Conventions &c) { c.trace_event = 5; });
    expect_named("trace-arguments", [](Conventions &c) { c.trace_parent = 8; });
    expect_named("trace-arguments", [](Conventions &c) { c.trace_tag = 9; });
    expect_named("trace-arguments", [](Conventions &c) { c.trace_id = ".other"; });
    expect_named("trace-arguments", [](Conventions &c) { c.type_tag = "other"; });
    expect_named("bound-names", [](Conventions &c) { c.definition_number = ".other"; });
    expect_named("realized-names", [](Conventions &c) { c.realized = "_other"; });
    expect_named("warm-up", [](Conventions &c) { c.original_loop_min = ".other"; });
    expect_named("warm-up", [](Conventions &c) { c.started_early = ".other"; });
    expect_named("storage-names", [](Conventions &c) { c.tuple_element = "_"; });
    expect_named("buffer-names", [](Conventions &c) { c.buffer = ".other"; });
    expect_named("buffer-names", [](Conventions &c) { c.buffer_extent = ".other."; });
}

TEST_F(Assumptions, AWindowWhoseLoopCannotStartEarly) {
    out.split(y, y, yi, 7, TailStrategy::GuardWithIf);
    pair.store_root().compute_at(out, yi);
    ASSERT_EQ(error_from_running(), "");
    expect_named("warm-up", [](Conventions &c) { c.steady_bound = Internal::Call::likely; });
}

TEST_F(Assumptions, Devices) {
    out.gpu_tile(x, y, xi, yi, 4, 4);
    conventions().device_interface = "_other";
    EXPECT_THAT(error_from_running(get_jit_target_from_environment().with_feature(Target::OpenCL)),
                names("device-interfaces"));
}

TEST_F(Assumptions, TheHookIsMet) {
    out.function().schedule().estimates().clear();
    EXPECT_THAT(error_from_running(), names("lowering-hook"));
}

TEST_F(Assumptions, LoweringPlacesFuncsAsRehearsed) {
    while_lowering([&](const Environment &copies) {
        Internal::Function copy = copies.at(inlined.name());
        copy.schedule().compute_level() = copy.schedule().store_level() = LoopLevel::root();
#if HALIDE_MAJOR >= 17
        copy.schedule().hoist_storage_level() = LoopLevel::root();
#endif
    });
    EXPECT_THAT(error_from_running(), names("pass-order"));
}

TEST_F(Assumptions, LoweringFoldsAsRehearsed) {
    pair.store_root().compute_at(out, y).fold_storage(y, 4);
    while_lowering([&](const Environment &copies) { Func(copies.at(pair.name())).fold_storage(y, 8); });
    EXPECT_THAT(error_from_running(), names("pass-order"));
}

TEST_F(Assumptions, AnErrorWhilePlanningIsNotSwallowed) {
    while_lowering([](const Environment &) { Func("undefined").realize({1}); });
    EXPECT_THAT(error_from_running(), AllOf(HasSubstr("planning its capture failed"), HasSubstr("undefined")));
}

TEST_F(Assumptions, AFaultInTheScheduleGetsHalidesOwnError) {
    pair.compute_at(out, c);
    EXPECT_THAT(error_from_running(), AllOf(HasSubstr("invalid location"), testing::Not(HasSubstr("hldump"))));
}

TEST_F(Assumptions, OneVariableLogsEveryPass) {
    pair.store_root().compute_at(out, y);
    setenv("HLDUMP_LOG_PASSES", "1", 1);
    testing::internal::CaptureStderr();
    EXPECT_EQ(error_from_running(), "");
    const std::string log = testing::internal::GetCapturedStderr();
    unsetenv("HLDUMP_LOG_PASSES");
    EXPECT_THAT(log, AllOf(HasSubstr("hldump: after the rehearsal folded storage:\n"),
                           HasSubstr("hldump: after injecting records:\n"), HasSubstr("hldump_record_region(")));
}

} // namespace
} // namespace test
