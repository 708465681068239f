// What instrumentation costs when it is off, and what it leaves out when it is on. The captures are
// for test_scenarios.py.

#include <regex>

#include <gmock/gmock.h>

#include "algorithms.h"

namespace test {
namespace {

#if HALIDE_MAJOR >= 19

// Keeps the statement that it is given, with the counters taken out of its names.
struct KeepText : Internal::IRMutator {
    std::string &text;
    bool is_instrumented;

    KeepText(std::string &result, bool instrumented) : text(result), is_instrumented(instrumented) {
    }

    using IRMutator::mutate;

    Internal::Stmt mutate(const Internal::Stmt &s) override {
        std::ostringstream printed;
        printed << (is_instrumented ? s.as<Internal::LetStmt>()->body.as<Internal::IfThenElse>()->then_case : s);
        text = std::regex_replace(printed.str(), std::regex(R"(\bt\d+|\$\d+)"), "t");
        return s;
    }
};

TEST(Costs, WithNoCaptureThePlainPipelineRuns) {
    Param<int> limit("limit", 3);
    Graph g = stencils();
    g["out"].tile(x, y, xi, yi, 8, 4, TailStrategy::GuardWithIf).vectorize(xi);
    g["s"].compute_at(g["out"], x);
    g["b"].store_at(g["out"], y).compute_at(g["s"], y);
    std::string texts[2];
    for (const bool instrumented : {false, true}) {
        Pipeline pipeline(g["out"]);
        if (instrumented) {
            hldump::instrument(pipeline);
        }
        pipeline.add_requirement(limit > 0, "the limit is", limit);
        pipeline.add_custom_lowering_pass(new KeepText(texts[instrumented], instrumented));
        pipeline.compile_to_module({limit}, "f", get_jit_target_from_environment());
    }
    EXPECT_THAT(texts[0], testing::HasSubstr("the limit is"));
    EXPECT_EQ(texts[1], texts[0]);
}

#endif

// A convolution as people tile it: the sums in registers, and the weights staged beside them.
void capture_convolution(const std::string &name, const char *filter, const hldump::Options &options = {}) {
    ImageParam weights(Float(32), 1, "weights");
    Buffer<float> values(3);
    values.for_each_element([&](int i) { values(i) = float(i + 1); });
    weights.set(values);
    Func image("image"), sums("sums"), staged("staged"), out("out");
    const RDom r(0, 3);
    image(x) = cast<float>(x * x);
    staged(x) = weights(x);
    sums(x) = 0.0F;
    sums(x) += staged(r) * image(x + r);
    out(x) = max(sums(x), 0);
    image.compute_root();
    out.vectorize(x, 8, TailStrategy::RoundUp);
    sums.compute_at(out, x).vectorize(x).update().vectorize(x);
    staged.compute_at(out, x);
    hldump::instrument(out, options);
    const Capturing capturing("behaviour/" + name + ".tar", filter);
    out.realize({32});
}

TEST(Costs, CopiesAndRegistersAreRecordedOnlyIfNamed) {
    capture_convolution("unnamed", nullptr);
    capture_convolution("named", "sums,staged");
    hldump::Options options;
    options.stages = "sums,out";
    capture_convolution("chosen", nullptr, options);
    options = {};
    options.algorithm = false;
    capture_convolution("no_algorithm", nullptr, options);
}

TEST(Costs, TheAlgorithmIsInTheBinaryOnlyIfWanted) {
    const Target target =
        get_jit_target_from_environment().without_feature(Target::JIT).with_feature(Target::NoRuntime);
    for (const bool wanted : {true, false}) {
        Func secret("secret"), out("out");
        secret(x) = x * 1234567;
        out(x) = secret(x) + 1;
        hldump::Options options;
        options.algorithm = wanted;
        hldump::instrument(out, options);
        out.compile_to_object("secret.o", {}, "f", target);
        // Only the algorithm has the constant in decimal.
        const std::vector<char> object = Internal::read_entire_file("secret.o");
        EXPECT_EQ(std::string_view(object.data(), object.size()).find("1234567") != std::string_view::npos, wanted);
    }
}

TEST(Costs, AStageThatMultipliesTheFileIsMentioned) {
    for (const int reach : {1, 8}) {
        Func wide("wide" + std::to_string(reach)), out;
        wide(x, y) = cast<uint8_t>(x + y);
        out(x, y) = wide(x, y) + wide(x, y + reach);
        wide.compute_at(out, y);
        hldump::instrument(out);
        testing::internal::CaptureStderr();
        const Capturing capturing("behaviour/wide.tar", nullptr);
        out.realize({3000, 1000});
        EXPECT_EQ(testing::internal::GetCapturedStderr().find("more than 4 times over") != std::string::npos,
                  reach == 8);
    }
}

} // namespace
} // namespace test
