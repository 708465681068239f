// What attach and instrument change, and what they leave alone.

#include <thread>

#include <gmock/gmock.h>

#include "scenario.h"
#include "support/other_readers.h"
#include "support/scratch_directory.h"

namespace test {
namespace {

using Attach = InScratchDirectory;
using testing::HasSubstr;

int add_seven(int value) {
    return value + 7;
}

TEST_F(Attach, RoutesDumpsThroughHldumpAndKeepsOtherExterns) {
    Func f, out;
    f(x, y) = Internal::Call::make(Int(32), "not_exported", {x + 10 * y}, Internal::Call::Extern);
    out(x, y) = f(x - 1, y);
    f.compute_root().debug_to_file("f.tiff");
    Pipeline pipeline(out);
    pipeline.set_jit_externs({{"not_exported", JITExtern(add_seven)}});
    hldump::attach(pipeline);
    pipeline.realize({2, 2});
    const TiffFile tiff = read_tiff("f.tiff");
    EXPECT_THAT(tiff.description, HasSubstr("\"halide_min\": [-1, 0]"));
    EXPECT_THAT(values_of<int32_t>(tiff.elements), testing::ElementsAre(6, 7, 16, 17));
}

TEST_F(Attach, WorksForAFuncThatHasAlreadyRunAndTellsTheCauseOfAFailure) {
    Func f, out;
    f(x) = x;
    out(x) = f(x);
    f.compute_root().debug_to_file("f.tiff");
    out.realize({4});
    hldump::attach(out);
    out.realize({4});
    EXPECT_THAT(read_tiff("f.tiff").description, HasSubstr("halide_min"));

    std::filesystem::remove("f.tiff");
    std::filesystem::create_directory("f.tiff");
    try {
        out.realize({4});
        ADD_FAILURE() << "the dump did not fail";
    } catch (const RuntimeError &error) {
        EXPECT_THAT(error.what(), HasSubstr("f.tiff: cannot open for writing: Is a directory"));
    }
}

TEST_F(Attach, InstrumentWritesNothingUnlessAskedAndKeepsPlainDumps) {
    Func f, out;
    f(x) = x;
    out(x) = f(x);
    f.compute_root().debug_to_file("f.tiff");
    hldump::instrument(out);
    out.realize({4});
    EXPECT_EQ(files_in("."), std::set<std::string>{"f.tiff"});
    EXPECT_THAT(values_of<int32_t>(read_tiff("f.tiff").elements), testing::ElementsAre(0, 1, 2, 3));
}

struct TraceLog : JITUserContext {
    std::vector<std::string> events;

    TraceLog() {
        handlers.custom_trace = [](JITUserContext *context, const halide_trace_event_t *event) {
            auto &log = static_cast<TraceLog *>(context)->events;
            std::ostringstream line;
            line << std::string(event->func).at(0) << ' ' << event->event << ' ' << event->parent_id;
            std::copy_n(event->coordinates, event->dimensions, std::ostream_iterator<int>(line, ","));
            log.push_back(line.str());
            return int(log.size());
        };
        handlers.custom_do_par_for = [](JITUserContext *context, int (*task)(JITUserContext *, int, uint8_t *), int min,
                                        int count, uint8_t *closure) {
            for (int index = min; index < min + count; index++) {
                task(context, index, closure);
            }
            return 0;
        };
    }
};

TEST_F(Attach, TheUsersOwnTracingIsUnchanged) {
    const std::vector<std::function<void(Func, Target &)>> ways = {
        [](const Func &, Target &) {},
        [](Func f, Target &) { f.trace_stores().add_trace_tag("tag"); },
        [](Func f, Target &) { f.trace_realizations().trace_loads(); },
        [](Func f, Target &) { f.trace_loads(); },
        [](const Func &, Target &target) { target.set_feature(Target::TraceStores); },
#if HALIDE_MAJOR >= 19
        [](const Func &, Target &target) { target.set_feature(Target::TraceRealizations); },
        [](const Func &, Target &target) { target.set_feature(Target::TracePipeline); },
#endif
    };
    for (const auto &way : ways) {
        TraceLog logs[2];
        for (TraceLog &log : logs) {
            Func f("f"), g("g"), out("out");
            f(x) = {x, -x};
            g(x) = f(x + 1)[0] + f(x)[1];
            out(x) = g(x);
            if (&log == &logs[1]) {
                hldump::instrument(out);
            }
            f.compute_at(g, x);
            g.compute_root().parallel(x);
            Target target = get_jit_target_from_environment();
            way(f, target);
            const Capturing capturing("x.tar");
            out.realize(&log, {2}, target);
        }
        EXPECT_EQ(logs[0].events, logs[1].events);
        EXPECT_EQ(logs[0].events.empty(), &way == &ways[0]);
    }
}

TEST_F(Attach, AStageRealizedByItselfAfterwardsIsNotTraced) {
    Func f, out;
    f(x) = x;
    out(x) = f(x);
    f.compute_root();
    hldump::instrument(out);
    out.realize({2});
    TraceLog log;
    f.realize(&log, {2});
    EXPECT_THAT(log.events, testing::IsEmpty());
}

int bounds_queries = 0;
extern "C" int copy_floats(halide_buffer_t *in, halide_buffer_t *out) {
    if (in->is_bounds_query()) {
        bounds_queries++;
        in->dim[0] = out->dim[0];
    } else {
        Runtime::Buffer<float>(*out).copy_from(Runtime::Buffer<float>(*in));
    }
    return 0;
}

// The order of a vectorized sum shows in its last bits.
TEST_F(Attach, RoundingIsUnchanged) {
    for (const std::string way : {"captured", "not captured", "extern output"}) {
        Func terms, sums, inner, out;
        const RDom r(0, 256);
        terms(x) = 1.0F / (x + 1);
        sums(x) = 0.0F;
        sums(x) += terms(x + r);
        inner(x) = sums(x) * 2;
        terms.compute_root();
        sums.compute_root().update().atomic().vectorize(r, 8);
        if (way == "extern output") {
            out.define_extern("copy_floats", {inner}, Float(32), {x});
            out.split(x, x, xi, 8);
        } else {
            out(x) = inner(x) + inner(x + 1);
            out.split(x, x, xi, 8).vectorize(xi);
        }
        inner.compute_at(out, way == "not captured" ? xi : x);
        const std::string plain = bytes_of(Pipeline(out).realize({1000}));
        hldump::instrument(out);
        EXPECT_TRUE(bytes_of(out.realize({1000})) == plain) << way;
    }
}

TEST_F(Attach, AnExternStageGetsMoreBoundsQueriesOnlyWhileCapturing) {
    Func f, copied, out;
    f(x) = cast<float>(x);
    copied.define_extern("copy_floats", {f}, Float(32), {x});
    out(x) = copied(x);
    f.compute_at(out, x);
    copied.compute_at(out, x);
    const auto count_queries = [&] {
        bounds_queries = 0;
        out.realize({4});
        return bounds_queries;
    };
    const int plain = count_queries();
    hldump::instrument(out);
    EXPECT_EQ(count_queries(), plain);
    const Capturing capturing("x.tar");
    EXPECT_GT(count_queries(), plain);
}

// The rest leave captures for test_scenarios.py.

int calls_of_costly = 0;
extern "C" int costly(int value) {
    return calls_of_costly++, value;
}
HalideExtern_1(int, costly, int);

TEST(Behaviour, ASkippedStageStaysSkipped) {
    Param<bool> wanted("wanted");
    Func window("window"), per_row("per_row"), optional("optional"), out("out");
    window(x) = x;
    per_row(x) = x;
    optional(x) = costly(x);
    out(x) = select(wanted, optional(x) + per_row(x), 0) + window(x - 1) + window(x + 1);
    window.store_root().compute_at(out, x);
    per_row.compute_at(out, x);
    optional.compute_root();
    hldump::instrument(out);
    hldump::instrument(out);
    const Capturing capturing("behaviour/skipped.tar");
    for (const bool value : {false, true}) {
        wanted.set(value);
        out.realize({5});
        EXPECT_EQ(calls_of_costly, value ? 5 : 0);
    }
}

TEST(Behaviour, BesideAWindowThatWarmsUp) {
    Func window("window"), checked("checked"), out("out");
    window(x, y) = x + y;
    checked(x, y) = 10 * y + x;
    out(x, y) = window(x, y - 1) + window(x, y + 1) + require(checked(x, y) < 30, 1, "too large");
    window.store_root().compute_at(out, y);
    checked.compute_at(out, y);
    hldump::instrument(out);
    const Capturing capturing("behaviour/warm_up.tar");
    EXPECT_THROW(out.realize({4, 6}), RuntimeError);
}

// Each consumer rounds up to 8, and reads `b` in a way that takes some care to bound.
TEST(Behaviour, ClippingIsAsTightAsHalidesBounds) {
    Param<bool> shifted("shifted", false);
    Param<int> count("count", 2);
    Param<float> scale("scale", 1.0F);
    RDom r(0, 9);
    r.where(r < count);
    const Capturing capturing("behaviour/tight.tar");
    for (const int way : {0, 1, 2}) {
        Func b("b"), s("s"), out("out");
        b(x) = x;
        s(x) = way == 0 ? b(cast<int>(round(x * scale))) : way == 1 ? select(shifted, b(x + 4), b(x)) : Expr(0);
        s.compute_root().split(x, x, xi, 8, TailStrategy::RoundUp).specialize(shifted);
        if (way == 2) {
            s(x) += b(x + r - 1);
            s.update().split(x, x, xi, 8, TailStrategy::RoundUp);
        }
        b.compute_at(s, x);
        out(x) = s(x);
        hldump::instrument(out);
        out.realize({10});
    }
}

TEST(Behaviour, ClippingFollowsInputsAndInlinedCoordinates) {
    ImageParam offset(Int(32), 0, "offset"), offsets(UInt(8), 1, "offsets");
    Buffer<int> three = Buffer<int>::make_scalar();
    Buffer<uint8_t> table(4);
    three() = 3;
    table.set_min(5);
    table.for_each_element([&](int i) { table(i) = i; });
    offset.set(three);
    offsets.set(table);
    Func moved("moved");
    moved(x) = x + 2;
    const Capturing capturing("behaviour/loaded.tar");
    for (const Expr &coordinate : {x + offset(), x + offsets(6), x + table(Expr(7)), Expr(moved(x))}) {
        Func b("b"), s("s"), out("out");
        b(x) = x;
        s(x) = b(coordinate);
        out(x) = s(x);
        s.compute_root().split(x, x, xi, 8, TailStrategy::RoundUp);
        b.compute_at(s, x);
        hldump::instrument(out);
        out.realize({10});
    }
}

// The box of an inlined Func would take in an element that nothing uses, or a corner that nothing reads.
TEST(Behaviour, ClippingLooksThroughInlinedFuncs) {
    const Capturing capturing("behaviour/through.tar");
    for (const bool is_tuple : {true, false}) {
        Func b("b"), between("between"), s("s"), out("out");
        b(x) = x;
        if (is_tuple) {
            between(x) = Tuple(b(x + 3), b(x));
            s(x) = between(x)[1];
        } else {
            between(x, y) = b(x + y);
            s(x) = between(x + 2, 0) + between(x, 2);
        }
        out(x) = s(x);
        s.compute_root().split(x, x, xi, 8, TailStrategy::RoundUp);
        b.compute_at(s, x);
        hldump::instrument(out);
        out.realize({10});
    }
}

TEST(Behaviour, ClippingFollowsTheArmThatIsTaken) {
    Param<bool> near("near");
    Func b("b"), s("s"), out("out");
    b(x) = x;
    s(x) = select(near, b(x), b(x + 3));
    out(x) = s(x);
    s.compute_root().split(x, x, xi, 8, TailStrategy::RoundUp);
    b.compute_at(s, x);
    hldump::instrument(out);
    const Capturing capturing("behaviour/arms.tar");
    for (const bool value : {true, false}) {
        near.set(value);
        out.realize({10});
    }
}

TEST_F(Attach, AnInstrumentedFuncCanBecomePartOfAnotherPipeline) {
    Func a, b, out;
    a(x) = x;
    b(x) = a(x) + 1;
    out(x) = b(x) * 2;
    hldump::instrument(b);
    a.compute_at(out, x);
    hldump::instrument(out);
    EXPECT_EQ(Buffer<int>(out.realize({4}))(3), 8);
}

TEST(Behaviour, FailureUndefAndArguments) {
    ImageParam input(UInt(16), 2, "input");
    Param<float> gain("gain");
    Func partial("partial"), early("early"), out("out");
    const RDom r(0, 2);
    partial(x) = undef<int>();
    partial(r) = 5;
    early(x, y) = input(x, y) * gain;
    out(x, y) = require(gain > 0, early(x, y) + partial(x % 2), "the gain is", gain);
    partial.compute_root();
    early.compute_root();
    hldump::instrument(out);

    const Capturing capturing("behaviour/failure.tar");
    hldump_set("HLDUMP_ARGUMENTS", "on");
    gain.set(2);
    out.infer_input_bounds({3, 2});
    Buffer<uint16_t> values(8, 3);
    values.for_each_element([&](int u, int v) { values(u, v) = 10 * v + u; });
    values.set_min(-1, 0);
    values.crop(0, -1, 4);
    input.set(values);
    out.realize({3, 2});
    gain.set(-1);
    EXPECT_THROW(out.realize({3, 2}), RuntimeError);
    hldump_set("HLDUMP_ARGUMENTS", nullptr);
}

TEST(Behaviour, ACallWithAnUnfitBufferEnds) {
    ImageParam input(Float(32), 2, "input");
    Func out("out");
    out(x, y) = input(x + 1, y);
    hldump::instrument(out);

    const Capturing capturing("behaviour/unfit.tar");
    input.set(Buffer<float>(4, 4));
    EXPECT_THROW(out.realize({4, 4}), RuntimeError);
    input.get().raw_buffer()->dim[0].stride = 0;
    EXPECT_THROW(out.realize({3, 4}), RuntimeError);
}

TEST(Behaviour, AnErrorReachesTheCaptureAndTheCallersHandler) {
    static std::string heard;
    Func early("early"), out("out");
    early(x) = x;
    out(x) = require(early(x) < 2, x, "too large");
    early.compute_root();
    hldump::instrument(out);

    const Capturing capturing("behaviour/errors.tar");
    EXPECT_THROW(out.realize({4}), RuntimeError);
    JITUserContext context;
    const auto handler = +[](JITUserContext *, const char *message) { heard += message; };
    context.handlers.custom_error = handler;
    out.realize(&context, {4});
    EXPECT_THAT(heard, testing::HasSubstr("too large"));
    EXPECT_EQ(context.handlers.custom_error, handler);
}

TEST(Behaviour, SeveralOutputsAndAwkwardNames) {
    Func shared("a/b %@\"\xC3\xA9"), first(std::string(150, 'n')), second("second");
    shared(x) = x;
    first(x) = shared(x - 2);
    second(x) = shared(x + 3);
    shared.compute_root();
    Pipeline pipeline({first, second});
    hldump::instrument(pipeline);
    const Capturing capturing("behaviour/names.tar");
    Buffer<int> a(2), b(4);
    pipeline.realize({a, b});
}

} // namespace
} // namespace test
