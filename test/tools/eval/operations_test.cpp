// Every operation in every type, against Halide's JIT, on each pair of edge values.
#include <gmock/gmock.h>

#include "captured.h"
#include "ir/types.h"

namespace test {
namespace {

enum Domain { signed_ints = 1, unsigned_ints = 2, floats = 4, bools = 8, ints = 3, numbers = 7, everything = 15 };

struct Operands {
    Expr a, b;
    Type type = a.type();

    Type with(halide_type_code_t code, int bits = 0) const {
        return Type(code, bits != 0 ? bits : type.bits(), 1);
    }
    // Shift amounts that Halide defines.
    Expr amount() const {
        return cast(with(Type::UInt), b & (type.bits() - 1));
    }
    Expr signed_amount() const {
        return cast(with(Type::Int), amount()) - cast(with(Type::Int), type.bits() / 2);
    }
    // A divisor that does not trap.
    Expr divisor() const {
        return select(b == 0 || ~b == 0, cast(type, 3), b);
    }
    Expr fraction() const {
        return cast<float>(cast<uint8_t>(b) % 9) / 8;
    }
};

struct Row {
    const char *name;
    int domain;
    std::function<Expr(const Operands &)> build;
    // The faults that its edge values may have, beside the Inf of a float that overflows.
    std::set<tool::FindingKind> faults = {};
    int most_bits = 64, least_bits = 1;
};

// Halide 14 cannot compile is_nan of a float16.
#if HALIDE_VERSION_MAJOR >= 17
constexpr int least_float_bits = 16;
#else
constexpr int least_float_bits = 32;
#endif

std::vector<Row> table() {
    using O = const Operands &;
    using tool::FindingKind;
    using namespace Internal; // where Halide 14 has the fixed-point operations
    const std::set<FindingKind> overflow = {FindingKind::overflow}, nan = {FindingKind::nan},
                                either = {FindingKind::overflow, FindingKind::nan};
    std::vector<Row> rows = {
        {"add", numbers, [](O o) { return o.a + o.b; }, overflow},
        {"sub", numbers, [](O o) { return o.a - o.b; }, overflow},
        {"mul", numbers, [](O o) { return o.a * o.b; }, overflow},
        {"div", numbers, [](O o) { return o.a / o.b; }, either},
        {"div by 8", numbers, [](O o) { return o.a / 8; }},
        {"div by 7", numbers, [](O o) { return o.a / 7; }},
        {"mod", numbers, [](O o) { return o.a % o.b; }, nan},
        {"mod 8", ints, [](O o) { return o.a % 8; }},
        {"div_round_to_zero", ints, [](O o) { return div_round_to_zero(o.a, o.divisor()); }},
        {"mod_round_to_zero", ints, [](O o) { return mod_round_to_zero(o.a, o.divisor()); }},
        {"min", numbers, [](O o) { return min(o.a, o.b); }},
        {"max", numbers, [](O o) { return max(o.a, o.b); }},
        {"abs", signed_ints | floats, [](O o) { return abs(o.a); }},
        {"absd", numbers, [](O o) { return absd(o.a, o.b); }},
        {"eq", everything, [](O o) { return o.a == o.b; }},
        {"ne", everything, [](O o) { return o.a != o.b; }},
        {"lt", numbers, [](O o) { return o.a < o.b; }},
        {"le", numbers, [](O o) { return o.a <= o.b; }},
        {"gt", numbers, [](O o) { return o.a > o.b; }},
        {"ge", numbers, [](O o) { return o.a >= o.b; }},
        {"and", bools, [](O o) { return o.a && o.b; }},
        {"or", bools, [](O o) { return o.a || o.b; }},
        {"not", bools, [](O o) { return !o.a; }},
        {"select", everything, [](O o) { return select(Var("x") % 3 == 0, o.a, o.b); }},
        {"mux", numbers,
         [](O o) {
             return mux(Var("x") % 5 - 1, {o.a, o.b, cast(o.type, 7)});
         }},
        {"likely", numbers, [](O o) { return likely(o.a); }},
        {"strict_float", floats, [](O o) { return strict_float(o.a * o.b + o.a); }},
        {"promise", ints, [](O o) { return unsafe_promise_clamped(o.a, min(o.a, o.b), max(o.a, o.b)); }},
        {"bitwise_and", ints | bools, [](O o) { return o.a & o.b; }},
        {"bitwise_or", ints | bools, [](O o) { return o.a | o.b; }},
        {"bitwise_xor", ints | bools, [](O o) { return o.a ^ o.b; }},
        {"bitwise_not", ints, [](O o) { return ~o.a; }},
        {"shift_left", ints, [](O o) { return o.a << o.amount(); }},
        {"shift_right", ints, [](O o) { return o.a >> o.amount(); }},
        {"shift by 3", ints, [](O o) { return (o.a << 3) ^ (o.b >> 3); }},
        {"shift either way", ints, [](O o) { return o.a >> o.signed_amount(); }},
        {"popcount", ints, [](O o) { return popcount(o.a); }},
        {"count_leading_zeros", ints, [](O o) { return count_leading_zeros(o.a); }},
        {"count_trailing_zeros", ints, [](O o) { return count_trailing_zeros(o.a); }},
        {"widening_add", ints, [](O o) { return widening_add(o.a, o.b); }, {}, 32},
        {"widening_sub", ints, [](O o) { return widening_sub(o.a, o.b); }, {}, 32},
        {"widening_mul", ints, [](O o) { return widening_mul(o.a, o.b); }, {}, 32},
        {"widening_shift_left", ints, [](O o) { return widening_shift_left(o.a, o.amount()); }, {}, 32},
        {"widening_shift_right", ints, [](O o) { return widening_shift_right(o.a, o.amount()); }, {}, 32},
        {"saturating_add", ints, [](O o) { return saturating_add(o.a, o.b); }, {}, 32},
        {"saturating_sub", ints, [](O o) { return saturating_sub(o.a, o.b); }, {}, 32},
        {"halving_add", ints, [](O o) { return halving_add(o.a, o.b); }, {}, 32},
        {"halving_sub", signed_ints, [](O o) { return halving_sub(o.a, o.b); }, {}, 32},
        {"rounding_halving_add", ints, [](O o) { return rounding_halving_add(o.a, o.b); }, {}, 32},
        {"rounding_shift_right", ints, [](O o) { return rounding_shift_right(o.a, o.amount()); }, {}, 32},
        {"rounding_shift_right by 3",
         ints,
         [](O o) { return rounding_shift_right(o.a, cast(o.with(Type::UInt), 3)); },
         {},
         32},
        {"rounding_shift_left", ints, [](O o) { return rounding_shift_left(o.a, o.signed_amount()); }, {}, 32},
        {"mul_shift_right", ints, [](O o) { return mul_shift_right(o.a, o.b, o.type.bits() - 1); }, {}, 32},
        {"rounding_mul_shift_right",
         ints,
         [](O o) { return rounding_mul_shift_right(o.a, o.b, o.type.bits() - 1); },
         {},
         32},
        {"lerp by uint8", ints, [](O o) { return lerp(o.a, o.b, cast<uint8_t>(Var("x") * 37)); }, {}, 32},
        {"lerp by uint16", ints, [](O o) { return lerp(o.a, o.b, cast<uint16_t>(Var("x") * 9001)); }, {}, 32},
        {"lerp by float", ints, [](O o) { return lerp(o.a, o.b, o.fraction()); }, {}, 32},
        {"lerp", floats, [](O o) { return lerp(o.a, o.b, cast(o.type, Var("x") % 9) / 8); }, {}, 64, 32},
        {"reinterpret as unsigned", numbers, [](O o) { return reinterpret(o.with(Type::UInt), o.a); }},
        {"reinterpret as signed", numbers, [](O o) { return reinterpret(o.with(Type::Int), o.a); }},
        {"reinterpret as float", ints, [](O o) { return reinterpret(o.with(Type::Float), o.a); }, nan, 64, 32},
        {"is_nan", floats, [](O o) { return is_nan(o.a); }, {}, 64, least_float_bits},
        {"is_inf", floats, [](O o) { return is_inf(o.a); }, {}, 64, 32},
        {"is_finite", floats, [](O o) { return is_finite(o.a); }, {}, 64, 32},
        // Halide rounds a 16-bit float by way of an int16, and so gives -5536 for 60000.
        {"round", floats,
         [](O o) {
             return round(o.type.bits() == 16 ? clamp(o.a, cast(o.type, -0x4000), cast(o.type, 0x4000)) : o.a);
         }},
        {"pow", floats, [](O o) { return pow(o.a, o.b); }, nan},
        {"atan2", floats, [](O o) { return atan2(o.a, o.b); }},
        {"fast_inverse", floats, [](O o) { return fast_inverse(o.a); }, {}, 32, 32},
        {"fast_inverse_sqrt", floats, [](O o) { return fast_inverse_sqrt(o.a); }, nan, 32, 32},
        {"fast_exp", floats, [](O o) { return fast_exp(clamp(o.a + o.b / 8, -20, 20)); }, {}, 32, 32},
        {"fast_log", floats, [](O o) { return fast_log(min(abs(o.a), 1000) * 0.3f + 0.1f); }, {}, 32, 32},
        {"erf", floats, [](O o) { return erf(clamp(o.a, -5, 5)); }, {}, 32, 32},
        {"random_float", floats, [](O o) { return o.a * 0 + random_float(); }, {}, 32, 32},
    };
#if HALIDE_VERSION_MAJOR >= 17
    const auto half = [](O o) { return cast(o.type.narrow(), o.b); };
    rows.push_back({"widen_right_add", ints, [=](O o) { return widen_right_add(o.a, half(o)); }, overflow, 64, 16});
    rows.push_back({"widen_right_sub", ints, [=](O o) { return widen_right_sub(o.a, half(o)); }, overflow, 64, 16});
    rows.push_back({"widen_right_mul", ints, [=](O o) { return widen_right_mul(o.a, half(o)); }, overflow, 64, 16});
#endif
    const std::map<const char *, Expr (*)(Expr)> functions = {
        {"floor", floor}, {"ceil", ceil}, {"trunc", trunc}, {"sqrt", sqrt},   {"exp", exp},     {"log", log},
        {"sin", sin},     {"cos", cos},   {"tan", tan},     {"asin", asin},   {"acos", acos},   {"atan", atan},
        {"sinh", sinh},   {"cosh", cosh}, {"tanh", tanh},   {"asinh", asinh}, {"acosh", acosh}, {"atanh", atanh}};
    for (const auto &[name, function] : functions) {
        rows.push_back({name, floats, [function = function](O o) { return function(o.a); }, nan});
    }
    for (const Type &to : {Bool(), UInt(8), UInt(16), UInt(32), UInt(64), Int(8), Int(16), Int(32), Int(64), Float(16),
                           BFloat(16), Float(32), Float(64)}) {
        rows.push_back({"cast", everything, [=](O o) { return cast(to, o.a); }, overflow});
        if (!to.is_bool() && !to.is_float()) {
            rows.push_back({"saturating_cast", ints, [=](O o) { return saturating_cast(to, o.a); }});
            rows.push_back({"saturating_cast", floats, [=](O o) { return saturating_cast(to, o.a); }, {}, 64, 32});
        }
    }
    return rows;
}

std::vector<uint64_t> edge_values(tool::Type type) {
    std::vector<uint64_t> bits;
    if (tool::is_float(type)) {
        const ir::Precision precision = ir::precision_of(type);
        for (const double value : {0.0,
                                   1.0,
                                   -1.0,
                                   0.5,
                                   -0.5,
                                   1.5,
                                   2.5,
                                   -2.5,
                                   0.1,
                                   -0.7,
                                   3.0,
                                   10.3,
                                   -20.0,
                                   127.5,
                                   255.0,
                                   256.0,
                                   -129.0,
                                   60000.0,
                                   0x1p31,
                                   -0x1p31,
                                   0x1p63,
                                   1e-3,
                                   4 * precision.tiny,
                                   -precision.largest}) {
            bits.push_back(tool::round_to_float(type, std::clamp(value, -precision.largest, precision.largest)).bits);
        }
        return bits;
    }
    const tool::Int128 lowest = ir::lowest_of(type), highest = ir::highest_of(type);
    for (const tool::Int128 value :
         std::vector<tool::Int128>{0, 1, 2, 3, 7, 8, 100, -1, -2, -7, -100, lowest, lowest + 1, highest, highest - 1,
                                   highest / 2, highest / 2 + 1, highest / 3}) {
        bits.push_back(ir::integer_scalar(type, value).bits);
    }
    return bits;
}

Type halide_type(tool::Type type) {
    const int bits = ir::bits_of(type);
    return type == tool::Type::bf16 ? BFloat(bits)
           : tool::is_float(type)   ? Float(bits)
           : ir::is_signed(type)    ? Int(bits)
                                    : UInt(bits);
}

// The same records, with each value moved by far more than rounding.
eval::Recording spoiled(eval::Recording recording) {
    for (auto &[name, source] : recording.stages) {
        source.load = [load = source.load] {
            const tool::NewArray copy = tool::dense_copy(load().at(0).values.array);
            const tool::Type type = copy.array.type;
            for (uint64_t i = 0; i < tool::count_of(copy.array.box); i++) {
                uint8_t *address = copy.data + i * tool::size_of(type);
                const tool::Scalar value = tool::Scalar::at(type, address);
                const uint64_t bits = tool::is_float(type)
                                          ? tool::round_to_float(type, -2 * value.to_double() - 1.25).bits
                                          : value.bits ^ 1;
                std::memcpy(address, &bits, tool::size_of(type));
            }
            return std::vector<eval::Piece>{{tool::Values::whole(copy.array), {}, {}}};
        };
    }
    return recording;
}

class Operations : public InScratchDirectory, public testing::WithParamInterface<tool::Type> {};

TEST_P(Operations, AgreeWithHalide) {
    const tool::Type type = GetParam();
    const std::vector<uint64_t> edges = edge_values(type);
    const int count = static_cast<int>(edges.size() * edges.size());
    Buffer<> a(halide_type(type), std::vector{count}, "a"), b(halide_type(type), std::vector{count}, "b");
    for (size_t i = 0, size = tool::size_of(type); i < static_cast<size_t>(count); i++) {
        std::memcpy(static_cast<char *>(a.data()) + i * size, &edges[i % edges.size()], size);
        std::memcpy(static_cast<char *>(b.data()) + i * size, &edges[i / edges.size()], size);
    }
    const Var x("x");
    const int domain = type == tool::Type::boolean ? bools
                       : a.type().is_float()       ? floats
                       : a.type().is_int()         ? signed_ints
                                                   : unsigned_ints;
    std::vector<Row> rows;
    std::vector<Expr> values;
    for (const Row &row : table()) {
        if ((row.domain & domain) != 0 && a.type().bits() <= row.most_bits && a.type().bits() >= row.least_bits) {
            rows.push_back(row);
            values.push_back(row.build({a(x), b(x)}));
        }
    }
    Func all = named("all");
    all(x) = Tuple(values);
    const tool::Dump dump = capture(all, [&](Pipeline &pipeline) {
        // Checking so many outputs would take most of the time to compile.
        pipeline.realize(
            {count},
            get_jit_target_from_environment().with_feature(Target::NoAsserts).with_feature(Target::NoBoundsQuery));
    });
    const auto run = tool::run_of(dump.frames.at(0));
    const ir::FuncId id = run->algorithm.funcs.size() - 1;
    const std::vector<eval::Verdict> verdicts = verify(*run, id);
    const std::vector<eval::Verdict> when_spoiled = verify(eval::Run(run->algorithm, spoiled(run->recording)), id);

    for (size_t i = 0; i < rows.size(); i++) {
        SCOPED_TRACE(fmt::format("{} giving {}", rows[i].name, name_of(run->func(id).types[i])));
        const eval::Verdict &verdict = verdicts[i];
        uint64_t faulty = 0;
        for (const eval::Culprit &culprit : verdict.culprits) {
            faulty += culprit.count;
            EXPECT_TRUE(culprit.fault == tool::FindingKind::inf || rows[i].faults.count(culprit.fault) != 0)
                << name_of(culprit.fault) << " in " << culprit.expression << " of "
                << tool::Scalar{type, edges[culprit.stored_coord[0] % edges.size()]}.text() << " and "
                << tool::Scalar{type, edges[culprit.stored_coord[0] / edges.size()]}.text() << ": Halide gives "
                << culprit.stored.text() << ", not " << culprit.expected;
        }
        EXPECT_EQ(verdict.verified + verdict.undecided + faulty, count);
        // Most of the edge values are outside the domain of atanh.
        EXPECT_GE(verdict.verified, count / 4);
        const bool is_exact =
            !a.type().is_float() && !values[i].type().is_float() && rows[i].name != std::string("lerp by float");
        // These two cancel terms that are far larger than their results.
        const bool cancels = rows[i].name == std::string("mod") || rows[i].name == std::string("lerp");
        EXPECT_LE(verdict.undecided, is_exact  ? 0
                                     : cancels ? count / 13
                                               : count / 100)
            << testing::PrintToString(verdict.reasons);
        EXPECT_LE(when_spoiled[i].verified, is_exact ? 0 : count / 14);
        if (is_exact && faulty == 0) {
            const tool::Array expected = run->pieces(*run->recorded(id, i))->at(0).values.array;
            const tool::Array actual = recompute(*run, {id, i}, expected.box).values.array;
            EXPECT_EQ(std::memcmp(actual.data, expected.data, count * tool::size_of(expected.type)), 0);
        }
    }
}

INSTANTIATE_TEST_SUITE_P(InEveryType, Operations, testing::ValuesIn(tool::all_types),
                         [](const auto &parameter) { return tool::name_of(parameter.param); });

} // namespace
} // namespace test
