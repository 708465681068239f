#include "eval/verify/outcome.h"

namespace hldump::tool::eval {
namespace {

using Standing = Outcome::Standing;

const Node &node_at(const Algorithm &algorithm, const Site &site) {
    return algorithm.funcs[site.func].definitions[site.definition].nodes[site.node];
}

bool reads_non_finite(const Site &site) {
    return site.cause == Cause::non_finite_operand || site.cause == Cause::infinite_argument;
}

// What the event is blamed as, if it can be. A stage's NaN or Inf is that stage's to answer for.
std::optional<FindingKind> fault_for(const Algorithm &algorithm, const Site &site) {
    if (reads_non_finite(site) && node_at(algorithm, site).op == Op::read) {
        return std::nullopt;
    }
    switch (site.cause) {
    case Cause::nan:
    case Cause::non_finite_operand:
        return FindingKind::nan;
    case Cause::inf:
    case Cause::infinite_argument:
        return FindingKind::inf;
    case Cause::overflow:
        return FindingKind::overflow;
    case Cause::out_of_range:
        return FindingKind::out_of_range;
    default:
        return std::nullopt;
    }
}

Cell widened(Type type, Cell cell, double slack) {
    if (is_real(type)) {
        cell.spread.real += slack;
        return cell;
    }
    const IntegerRange range = integer_range(type, cell);
    const auto whole = static_cast<Int128>(std::min(slack, 0x1p62));
    return integer_cell(type, {range.low - whole, range.high + whole}, cell.mark);
}

// What the user's tolerances add.
double slack_for(const VerifyOptions &options, Type type, const Cell &expected) {
    const double ulp = is_real(type) ? 2 / precision_of(type).integers : 0;
    const double size = std::abs(middle_of(type, expected));
    return options.absolute + (std::isfinite(size) ? (options.relative + options.ulp * ulp) * size : 0);
}

double radius_of(Type type, const Cell &cell) {
    return is_real(type) ? cell.spread.real : static_cast<double>(static_cast<uint64_t>(cell.spread.integer)) / 2;
}

bool is_tight(const Tightness &tightness, const Cell &expected) {
    // An integer that is made from a float near a tie may be either neighbour.
    const bool has_neighbours = !is_real(tightness.type) && tightness.type != Type::boolean;
    const double radius = radius_of(tightness.type, expected);
    return radius <= (has_neighbours ? 0.5 : 0) || radius <= bound_over_error * tightness.allowed(expected);
}

// Whether an overflow on the way has left nothing that matters.
bool has_vanished(const Tightness &tightness, const Cell &expected) {
    const Type type = tightness.type;
    return is_tight(tightness, expected) || (is_real(type) && expected.spread.real <= vanishing_size);
}

bool is_near(const ValueTest &value_test, Cell given, const Cell &stored, double allowed) {
    const Type type = value_test.tightness.type;
    given.spread.real = is_real(type) ? 0 : given.spread.real;
    return is_within(type, stored, widened(type, given, allowed + slack_for(value_test.options, type, given)));
}

// Whether the middle of its bound is what float64 gives, so that the error can be measured.
bool has_true_middle(const ValueTest &value_test, const Cell &expected) {
    return value_test.is_smooth && is_real(value_test.tightness.type) && gravity_of(expected.mark) < Gravity::doubt;
}

bool accepts(const ValueTest &value_test, FindingKind fault, const std::string &name) {
    return value_test.options.accepts && value_test.options.accepts(fault, name);
}

Outcome outcome_of_non_finite(const ValueTest &value_test, const Cell &expected, const Cell &stored,
                              const std::optional<Site> &site) {
    const Algorithm &algorithm = value_test.evaluator.run.algorithm;
    const FindingKind own = std::isnan(stored.value.real) ? FindingKind::nan : FindingKind::inf;
    const bool is_known = !is_meaningless(expected.mark),
               is_equal = is_known && stored.value.real == expected.value.real;
    const std::optional<FindingKind> fault = site ? fault_for(algorithm, *site) : std::nullopt;
    if (gravity_of(expected.mark) == Gravity::accepted && site && site->cause != Cause::overflow) {
        // A NaN that Halide made from an accepted Inf is not accepted with it.
        return is_equal ? Outcome{Standing::verified, fault, site, !fault}
                        : Outcome{Standing::faulty, own == FindingKind::nan ? own : FindingKind::mismatch};
    }
    if (fault == FindingKind::nan || fault == FindingKind::inf ||
        (fault && gravity_of(expected.mark) == Gravity::fault)) {
        return {Standing::faulty, fault, site};
    }
    if (site && site->cause == Cause::non_finite_operand) {
        const bool is_meant = accepts(value_test, own, name_at(algorithm, *site, value_test.stage));
        return {is_meant ? Standing::faulty : Standing::undecided, std::nullopt, site, true};
    }
    // Accepting a stage's NaN or Inf excuses only those that its definition gives.
    if (is_known &&
        accepts(value_test, own, algorithm.funcs[value_test.stage.func].stage_name(value_test.stage.index))) {
        return is_equal ? Outcome{Standing::verified, own} : Outcome{Standing::faulty, FindingKind::mismatch};
    }
    return {Standing::faulty, own};
}

// Of a value whose definition gives nothing, for a reason that is no fault of its own.
Outcome outcome_of_unknown(const ValueTest &value_test, const Site &site, Gravity gravity) {
    const Algorithm &algorithm = value_test.evaluator.run.algorithm;
    const bool is_output = algorithm.funcs[value_test.stage.func].output;
    if (site.cause == Cause::undef && (!is_output || gravity == Gravity::skip)) {
        return {Standing::unwritten};
    }
    if (site.cause == Cause::non_finite_operand &&
        accepts(value_test, FindingKind::nan, name_at(algorithm, site, value_test.stage))) {
        return {Standing::faulty};
    }
    const bool is_of_rounding = fault_for(algorithm, site) || site.cause == Cause::wide_bound ||
                                site.cause == Cause::uncertain_index || site.cause == Cause::unknown_domain;
    return {is_of_rounding ? Standing::open : Standing::undecided, std::nullopt, site};
}

} // namespace

Outcome ValueTest::outcome_of(const Cell &expected, const Cell &stored, bool is_non_finite) const {
    const Type type = tightness.type;
    const Gravity gravity = gravity_of(expected.mark);
    const std::optional<Site> site =
        expected.mark != 0 ? std::optional(evaluator.events.site_of(expected.mark)) : std::nullopt;
    if (is_non_finite) {
        return outcome_of_non_finite(*this, expected, stored, site);
    }
    const std::optional<FindingKind> fault = site ? fault_for(evaluator.run.algorithm, *site) : std::nullopt;
    const bool agrees = !is_meaningless(expected.mark) &&
                        is_within(type, stored, widened(type, expected, slack_for(options, type, expected)));
    const bool is_excused = agrees && (!site || site->cause != Cause::inf || has_vanished(tightness, expected));
    if (fault && (gravity > Gravity::unknown || (gravity == Gravity::excuse && !is_excused))) {
        return {Standing::faulty, fault, site};
    }
    const bool is_accepted = gravity == Gravity::accepted && fault;
    if (agrees) {
        const bool has_vanished_inf = gravity == Gravity::excuse && site && site->cause == Cause::inf;
        const bool is_right = has_vanished_inf || (has_true_middle(*this, expected)
                                                       ? is_near(*this, expected, stored, tightness.allowed(expected))
                                                       : is_tight(tightness, expected));
        return {is_right ? Standing::verified : Standing::open, is_accepted ? fault : std::nullopt,
                is_accepted ? site : std::nullopt};
    }
    if (is_accepted && fault == FindingKind::overflow) {
        // Halide is free to give anything, so this is no mismatch.
        return {Standing::undecided, fault, site};
    }
    return site && gravity >= Gravity::doubt ? outcome_of_unknown(*this, *site, gravity)
                                             : Outcome{Standing::faulty, FindingKind::mismatch};
}

bool ValueTest::confirms(const Cell &given, const Cell &stored, const Outcome &open) const {
    const Gravity gravity = gravity_of(given.mark);
    const bool is_sound = gravity < Gravity::excuse || (gravity == Gravity::excuse && has_vanished(tightness, given));
    // An integer that no bound holds may be a hash, for which near is nothing.
    const bool must_be_equal = !is_real(tightness.type) && open.site && !open.fault;
    return is_sound && (is_real(tightness.type) || is_tight(tightness, given)) &&
           is_near(*this, given, stored, must_be_equal ? 0 : tightness.allowed(given));
}

// No rounding that avoids a fault gives what was stored. So the fault happened, if it does give that. A cast that
// overflows, as u8(1.0f * 256) does, may give anything that is outside its bound.
Outcome ValueTest::outcome_as_written(const Cell &given, const Cell &stored, const Outcome &open) const {
    if (gravity_of(given.mark) != Gravity::doubt) {
        return open;
    }
    const Site &site = evaluator.events.site_of(given.mark);
    const std::optional<FindingKind> fault = fault_for(evaluator.run.algorithm, site);
    const bool has_happened =
        fault == FindingKind::overflow ? open.site == site : fault && is_near(*this, given, stored, 0);
    return has_happened ? Outcome{Standing::faulty, fault, site, false, true} : open;
}

double ValueTest::tolerance_of(const Cell &expected) const {
    const double allowed = tightness.allowed(expected);
    if (evaluator.mode == Mode::nominal || !is_tight(tightness, expected)) {
        return allowed;
    }
    return has_true_middle(*this, expected) ? std::min(allowed, expected.spread.real) : expected.spread.real;
}

std::string name_at(const Algorithm &algorithm, const Site &site, Element reached) {
    const Node &node = node_at(algorithm, site);
    if (reads_non_finite(site) && node.op != Op::read) {
        return node.name;
    }
    const Element element =
        reads_non_finite(site) ? Element{node.func, node.number} : element_at(algorithm, site, reached);
    return algorithm.funcs[element.func].stage_name(element.index);
}

Element element_at(const Algorithm &algorithm, const Site &site, Element reached) {
    const Definition &definition = algorithm.funcs[site.func].definitions[site.definition];
    const std::vector<NodeId> &values = definition.stores[0].values;
    const auto uses = [&](NodeId value) -> bool { return definition.ancestors_of(value)[site.node]; };
    const size_t preferred = site.func == reached.func ? reached.index : 0;
    if (values.size() == 1 || uses(values[preferred])) {
        return {site.func, preferred};
    }
    const auto found = std::find_if(values.begin(), values.end(), uses);
    return {site.func, found == values.end() ? 0 : static_cast<size_t>(found - values.begin())};
}

} // namespace hldump::tool::eval
