// Each kernel against the plain meaning in its operation's row, on seeded operands.
#include <gtest/gtest.h>

#include <random>

#include "eval/kernels/kernels.h"

namespace hldump::tool::eval {
namespace {

constexpr size_t count = 200;

struct Quiet final : Witness {
    Mark mark(size_t, Gravity gravity, Cause) override {
        return with_gravity(0, gravity);
    }
};

// One operation on varying operands of one type. The second is uniform if `is_fixed`, as a constant is.
class Row {
public:
    Row(Op op, Type type, bool is_fixed, const std::function<Cell()> &draw) : facts(facts_of(op)) {
        const std::vector<Type> types(std::max(facts.signature.operands, 0), type);
        node_.op = op;
        node_.type = result = facts.signature.suits(type, types) ? type : Type::boolean;
        node_.traits.varies = true;
        if (!facts.signature.suits(result, types)) {
            return;
        }
        std::vector<Register *> pointers;
        for (size_t i = 0; i < types.size(); i++) {
            node_.operands.push_back(i);
            definition_.nodes.emplace_back().type = type;
            operands[i].start();
            for (size_t lane = 0; lane < count; lane++) {
                operands[i].put(lane, draw(), count);
            }
            if (i == 1 && is_fixed) {
                operands[i].make_uniform(type);
            }
            pointers.push_back(&operands[i]);
        }
        Quiet witness;
        apply(definition_, node_, pointers.data(), out, count, witness);
        was_applied = true;
    }

    Register operands[max_integer_operands], out;
    const OpFacts &facts;
    Type result;
    bool was_applied = false;

private:
    Definition definition_;
    Node node_;
};

TEST(Kernels, GiveTheMeaningOfIntegers) {
    std::mt19937_64 random(1);
    size_t compared = 0;
    for (size_t op = 0; op < op_count() * 8; op++) {
        for (const Type type : all_types) {
            const OnIntegers &facts = facts_of(static_cast<Op>(op / 8)).integers;
            if (is_real(type) || facts.value == nullptr) {
                continue;
            }
            // Of every size, so that some are shifts and some overflow.
            const auto draw = [&] {
                const auto bits = static_cast<int64_t>(random());
                const Int128 value = wrapped_to(type, bits >> (random() % 2 == 0 ? 60 : random() % 64));
                return integer_cell(type, {value, value}, 0);
            };
            const Row row(static_cast<Op>(op / 8), type, op % 8 != 0, draw);
            for (size_t lane = 0; row.was_applied && lane < count; lane++) {
                const auto operand = [&](size_t i) { return integer_range(type, row.operands[i].cell(lane)).low; };
                const std::optional<Int128> meant = facts.value({operand(0), operand(1), operand(2), row.result, type});
                const Cell cell = row.out.cell(lane);
                ASSERT_TRUE(meant ? integer_range(row.result, cell).low == wrapped_to(row.result, *meant)
                                  : is_meaningless(cell.mark))
                    << row.facts.name << " of " << name_of(type) << ' ' << cell_text(type, row.operands[0].cell(lane))
                    << " and " << cell_text(type, row.operands[1].cell(lane));
                compared++;
            }
        }
    }
    EXPECT_GT(compared, 400'000U);
}

// The operands are ranges, and the meaning is tried at points within them.
TEST(Kernels, BoundTheMeaningOfFloats) {
    std::mt19937_64 random(1);
    const auto between = [&](double low, double high) {
        return low + (high - low) * static_cast<double>(random() >> 11) * 0x1p-53;
    };
    size_t compared = 0;
    for (size_t op = 0; op < op_count(); op++) {
        for (const Type type : {Type::f16, Type::f32, Type::f64}) {
            const OnFloats &facts = facts_of(static_cast<Op>(op)).floats;
            if (facts.value == nullptr) {
                continue;
            }
            const auto draw = [&] {
                const double value = rounded_to(type, between(-3, 3));
                return real_cell(value, random() % 2 == 0 ? 0 : between(0, 0.01), 0, 0);
            };
            const Row row(static_cast<Op>(op), type, false, draw);
            for (size_t lane = 0; row.was_applied && lane < count; lane++) {
                const auto within = [&](size_t i) {
                    const Cell cell = row.operands[i].cell(lane);
                    return cell.value.real + between(-1, 1) * cell.spread.real;
                };
                const double x = within(0), y = within(1), meant = facts.value(x, y);
                const Cell cell = row.out.cell(lane);
                const auto whole = static_cast<Int128>(meant != 0);
                const Cell point =
                    is_real(row.result) ? real_cell(meant, 0, 0, 0) : integer_cell(row.result, {whole, whole}, 0);
                ASSERT_TRUE(cell.mark != 0 || is_within(row.result, point, cell))
                    << row.facts.name << " of " << name_of(type) << ' ' << x << " and " << y;
                ASSERT_TRUE(std::isfinite(meant) || cell.mark != 0) << row.facts.name << " of " << x;
                compared += cell.mark == 0 ? 1 : 0;
            }
        }
    }
    EXPECT_GT(compared, 15'000U);
}

} // namespace
} // namespace hldump::tool::eval
