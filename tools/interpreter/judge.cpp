#include "interpreter/judge.h"

#include "interpreter/real_math.h"
#include "interpreter/records.h"
#include "interpreter/vector_math.h"

namespace hldump::tool::interpreter {
namespace {

// A bound is useless if it is wider than this share of the value, or of the stage's typical one.
double useful_share(Type type) {
    return std::max(0x1p-6, is_real(type) ? 16 * precision_of(type).unit : 0);
}

// Of floats. The stored one has a radius where its records differ.
[[gnu::always_inline]] inline int64_t is_plainly_right(Word expected, Word radius, Word stored, Word stored_radius,
                                                       double share, double typical) {
    const bool is_within = std::abs(stored.real - expected.real) + stored_radius.real <= radius.real;
    const bool is_useful = radius.real <= share * greater(std::abs(expected.real), typical);
    return int64_t{is_within} & int64_t{is_useful};
}

HLDUMP_WIDE_KERNEL bool all_agree(const Word *expected, const Word *radius, const Word *stored,
                                  const Word *stored_radius, size_t count, double share, double typical) {
    int64_t any_other = 0;
    for (size_t i = 0; i < count; i++) {
        any_other |= is_plainly_right(expected[i], radius[i], stored[i], stored_radius[i], share, typical) ^ 1;
    }
    return any_other == 0;
}

bool is_within(Type type, const Cell &stored, const Cell &expected) {
    if (is_real(type)) {
        // The range of several records was rounded outward, which must not count against them.
        const double spread =
            std::max(stored.spread.real - (std::abs(stored.value.real) + stored.spread.real) * 0x1p-50, 0.0);
        return std::abs(stored.value.real - expected.value.real) + spread <= expected.spread.real;
    }
    const IntegerRange a = integer_range(type, stored), b = integer_range(type, expected);
    return a.low >= b.low && a.high <= b.high;
}

double middle_of(Type type, const Cell &cell) {
    return is_real(type) ? cell.value.real : static_cast<double>(integer_range(type, cell).low);
}

bool is_useful(Type type, const Cell &expected, double typical) {
    const double allowed = useful_share(type) * std::max(std::abs(middle_of(type, expected)), typical);
    const auto width = static_cast<double>(static_cast<uint64_t>(expected.spread.integer));
    return is_real(type) ? expected.spread.real <= allowed
                         : width <= std::max(2 * allowed, type == Type::boolean ? 0.0 : 2.0);
}

class Judge {
public:
    Judge(Evaluator &evaluator, const std::vector<Subject> &subjects, const Box &tile, const VerifyOptions &options)
        : evaluator_(evaluator), options_(options), subjects_(subjects),
          func_(evaluator.run.func(subjects[0].element.func)), tile_(tile) {
    }

    std::vector<Tally> judge() {
        // Filling gaps is slow, and most are in arms that are not taken.
        for (const bool fills_gaps : {false, true}) {
            evaluator_.fills_gaps = fills_gaps;
            tallies_.assign(subjects_.size(), {});
            doubtful_.assign(subjects_.size(), {});
            sweep(Mode::bounded, tile_, &Judge::judge_row);
            const auto has_undecided = [](const Tally &tally) { return !tally.undecided.empty(); };
            if (!evaluator_.saw_gap || std::none_of(tallies_.begin(), tallies_.end(), has_undecided)) {
                break;
            }
        }
        if (options_.wraps && evaluator_.saw_wrap) {
            sweep(Mode::unwrapped, tile_, &Judge::find_wraps);
        }
        // As written, and then with each near tie tipped one way, and the other.
        for (const double tilt : {0, 4, -4}) {
            if (const std::optional<Box> box = std::exchange(doubtful_box_, std::nullopt)) {
                const Temporarily tilted(evaluator_.tilt, tilt);
                sweep(Mode::nominal, *box, &Judge::clear_doubts);
            }
        }
        for (size_t i = 0; i < subjects_.size(); i++) {
            const std::vector<uint16_t> &outcomes = doubtful_[i];
            const auto first = std::find_if(outcomes.begin(), outcomes.end(), [](uint16_t own) { return own != 0; });
            if (first != outcomes.end()) {
                tallies_[i].first_unverified = coord_at(tile_, first - outcomes.begin());
            }
        }
        return std::move(tallies_);
    }

private:
    // What became of a value that was not plainly verified.
    struct Outcome {
        bool is_undecided = false; // and a plain execution may settle it
        std::optional<Site> site;
        bool is_outside = false; // of a bound that holds unless there was a fault at the site
    };

    struct Comparison {
        const Row &row;
        size_t subject;
        Register &expected;
        const Absences &absences;
    };

    void sweep(Mode mode, const Box &box, void (Judge::*visit)(const Comparison &)) {
        evaluator_.restart(mode);
        evaluator_.compute(subjects_[0].element.func, box, func_.definitions.size(), [&](const Row &row) {
            for (size_t i = 0; i < subjects_.size(); i++) {
                const Absences absences = read_records(subjects_[i].piece, row.index, row.count, false, stored_);
                (this->*visit)({row, i, *row.values[subjects_[i].element.index], absences});
            }
        });
    }

    Type type_of(const Comparison &at) const {
        return func_.types[subjects_[at.subject].element.index];
    }

    size_t index_in_tile(const Row &row, size_t lane) const {
        size_t index = 0;
        for (size_t d = tile_.size(); d-- > 0;) {
            index = index * tile_[d].extent + (row.index[d]->cell(lane).value.integer - tile_[d].min);
        }
        return index;
    }

    // 0 for a value that was verified, and otherwise one more than a position in outcomes_.
    uint16_t &outcome_at(const Comparison &at, size_t lane) {
        doubtful_[at.subject].resize(count_of(tile_));
        return doubtful_[at.subject][index_in_tile(at.row, lane)];
    }

    void set_outcome(const Comparison &at, size_t lane, const Outcome &outcome) {
        auto known = std::find_if(outcomes_.begin(), outcomes_.end(), [&](const Outcome &other) {
            return other.is_undecided == outcome.is_undecided && other.site == outcome.site &&
                   other.is_outside == outcome.is_outside;
        });
        constexpr size_t max_outcomes = 256;
        if (known == outcomes_.end()) {
            known = outcomes_.size() < max_outcomes ? outcomes_.insert(known, outcome) : outcomes_.begin();
        }
        outcome_at(at, lane) = static_cast<uint16_t>(known - outcomes_.begin() + 1);
    }

    void blame(const Comparison &at, size_t lane, const Blame &blame) {
        Reach &reach = tallies_[at.subject].blames[blame];
        const Coord coord = at.row.coord(tile_.size(), lane);
        reach.first = reach.count++ == 0 || precedes(coord, reach.first) ? coord : reach.first;
        set_outcome(at, lane, {});
    }

    void leave_undecided(const Comparison &at, size_t lane, const std::optional<Site> &site, bool is_hopeless) {
        tallies_[at.subject].undecided[site]++;
        const bool is_outside = site && gravity_of(at.expected.mark(lane)) == Gravity::doubt;
        set_outcome(at, lane, is_hopeless ? Outcome{} : Outcome{true, site, is_outside});
        if (!is_hopeless) {
            look_again_at(at, lane);
        }
    }

    void look_again_at(const Comparison &at, size_t lane) {
        const Box point = box_at(at.row.coord(tile_.size(), lane));
        doubtful_box_ = doubtful_box_ ? bounding_box(std::move(*doubtful_box_), point) : point;
    }

    void judge_row(const Comparison &at) {
        const Type type = type_of(at);
        const size_t count = at.row.count;
        Register &expected = at.expected;
        expected.fill(count);
        const Word *values = expected.plane(value_plane), *stored = stored_.plane(value_plane);
        const Word *spread = expected.plane(spread_plane), *stored_spread = stored_.plane(spread_plane);
        const double share = useful_share(type), typical = subjects_[at.subject].typical;
        if (expected.marks == nullptr && at.absences.missing.none() &&
            (is_real(type) ? all_agree(values, spread, stored, stored_spread, count, share, typical)
                           : expected.is_exact() && stored_.is_exact() &&
                                 std::memcmp(values, stored, count * sizeof(Word)) == 0)) {
            tallies_[at.subject].verified += count;
            return;
        }
        for (size_t lane = 0; lane < count; lane++) {
            if (at.absences.missing[lane]) {
                continue;
            }
            const bool is_right = is_real(type) ? is_plainly_right(values[lane], spread[lane], stored[lane],
                                                                   stored_spread[lane], share, typical) != 0
                                                : (spread[lane].integer | stored_spread[lane].integer) == 0 &&
                                                      values[lane].integer == stored[lane].integer;
            if (is_right && expected.mark(lane) == 0) {
                tallies_[at.subject].verified++;
            } else {
                judge_lane(at, lane);
            }
        }
    }

    // What the event is blamed as, if it can be. A stage's NaN is that stage's to answer for.
    std::optional<Fault> fault_for(const Site &site) const {
        const Node &node = evaluator_.run.func(site.func).definitions[site.definition].nodes[site.node];
        switch (site.cause) {
        case Cause::nan:
            return Fault::nan;
        case Cause::inf:
        case Cause::infinite_argument:
            return Fault::inf;
        case Cause::overflow:
            return Fault::overflow;
        case Cause::out_of_range:
            return Fault::out_of_range;
        case Cause::non_finite_operand:
            return node.op == Op::read ? std::nullopt : std::optional(Fault::nan);
        default:
            return std::nullopt;
        }
    }

    Cell with_tolerance(Type type, Cell expected) const {
        const double ulp = is_real(type) ? 2 / precision_of(type).integers : 0;
        const double slack =
            options_.absolute + (options_.relative + options_.ulp * ulp) * std::abs(middle_of(type, expected));
        if (is_real(type)) {
            expected.spread.real += slack;
            return expected;
        }
        const IntegerRange range = integer_range(type, expected);
        const auto whole = static_cast<Int128>(std::min(slack, 0x1p62));
        return integer_cell(type, {range.low - whole, range.high + whole}, expected.mark);
    }

    void judge_lane(const Comparison &at, size_t lane) {
        const Type type = type_of(at);
        const Cell expected = at.expected.cell(lane), stored = stored_.cell(lane);
        const Gravity gravity = gravity_of(expected.mark);
        const std::optional<Site> site =
            expected.mark != 0 ? std::optional(evaluator_.events.site_of(expected.mark)) : std::nullopt;
        const std::optional<Fault> fault = site ? fault_for(*site) : std::nullopt;
        const bool is_non_finite = at.absences.non_finite[lane];
        const Fault stored_fault = std::isnan(stored.value.real) ? Fault::nan : Fault::inf;
        const bool agrees = !is_meaningless(expected.mark) && is_within(type, stored, with_tolerance(type, expected));
        const bool is_certain = gravity > Gravity::unknown || (gravity == Gravity::excuse && !agrees);
        if (fault && (is_certain || (is_non_finite && (fault == Fault::nan || fault == Fault::inf)))) {
            blame(at, lane, {site, *fault});
        } else if (is_non_finite && site && site->cause == Cause::non_finite_operand) {
            tallies_[at.subject].inherited.insert(*site);
            leave_undecided(at, lane, site, true);
        } else if (is_non_finite) {
            blame(at, lane, {std::nullopt, stored_fault});
        } else if (agrees && is_useful(type, expected, subjects_[at.subject].typical)) {
            tallies_[at.subject].verified++;
        } else if (agrees) {
            leave_undecided(at, lane, std::nullopt, false);
        } else if (site && gravity >= Gravity::doubt) {
            const bool is_of_rounding =
                fault || site->cause == Cause::wide_bound || site->cause == Cause::uncertain_index;
            leave_undecided(at, lane, site, !is_of_rounding);
        } else {
            blame(at, lane, {std::nullopt, Fault::mismatch});
        }
    }

    void find_wraps(const Comparison &at) {
        for (size_t lane = 0; at.expected.marks != nullptr && lane < at.row.count; lane++) {
            const Cell meant = at.expected.cell(lane);
            const bool has_wrapped =
                gravity_of(meant.mark) == Gravity::wrapping || gravity_of(meant.mark) == Gravity::wrapped;
            if (has_wrapped && !at.absences.missing[lane] && outcome_at(at, lane) == 0 &&
                !is_within(type_of(at), stored_.cell(lane), meant)) {
                blame(at, lane, {evaluator_.events.site_of(meant.mark), Fault::wrap});
            }
        }
    }

    // A bound can be useless where the value is not. One that a plain execution also gives is right.
    void clear_doubts(const Comparison &at) {
        const Type type = type_of(at);
        const double share = std::max(0x1p-13, is_real(type) ? 4 * precision_of(type).unit : 0);
        for (size_t lane = 0; !doubtful_[at.subject].empty() && lane < at.row.count; lane++) {
            const uint16_t outcome = outcome_at(at, lane);
            const Cell plain = at.expected.cell(lane), stored = stored_.cell(lane);
            if (outcome == 0 || !outcomes_[outcome - 1].is_undecided) {
                continue;
            }
            const std::optional<Site> site = outcomes_[outcome - 1].site;
            if (site && evaluator_.tilt != 0) {
                continue;
            }
            if (plain.mark != 0) {
                // As in u8(1.0f * 256): the cast overflows as written, and no rounding that avoids it was stored.
                if (site && site->cause == Cause::overflow && *site == evaluator_.events.site_of(plain.mark) &&
                    outcomes_[outcome - 1].is_outside) {
                    take_back_undecided(at, site);
                    blame(at, lane, {site, Fault::overflow});
                }
                continue;
            }
            const double value = middle_of(type, plain);
            const bool is_close = is_real(type) ? std::abs(stored.value.real - value) + stored.spread.real <=
                                                      share * std::max(std::abs(value), subjects_[at.subject].typical)
                                                : is_within(type, stored, plain);
            if (is_close) {
                take_back_undecided(at, site);
                tallies_[at.subject].verified++;
                outcome_at(at, lane) = 0;
            } else if (!site) {
                look_again_at(at, lane);
            }
        }
    }

    void take_back_undecided(const Comparison &at, const std::optional<Site> &site) {
        auto &undecided = tallies_[at.subject].undecided;
        if (--undecided.at(site) == 0) {
            undecided.erase(site);
        }
    }

    Evaluator &evaluator_;
    const VerifyOptions &options_;
    const std::vector<Subject> &subjects_;
    const Func &func_;
    const Box &tile_;
    Register stored_;
    std::vector<Tally> tallies_;
    std::vector<Outcome> outcomes_ = {{}};
    std::vector<std::vector<uint16_t>> doubtful_;
    std::optional<Box> doubtful_box_; // around the values that a plain execution may settle
};

} // namespace

void Tally::add(const Tally &other) {
    verified += other.verified;
    for (const auto &[site, count] : other.undecided) {
        undecided[site] += count;
    }
    for (const auto &[blame, reach] : other.blames) {
        Reach &own = blames[blame];
        own.first = own.count == 0 || precedes(reach.first, own.first) ? reach.first : own.first;
        own.count += reach.count;
    }
    inherited.insert(other.inherited.begin(), other.inherited.end());
    if (other.first_unverified && (!first_unverified || precedes(*other.first_unverified, *first_unverified))) {
        first_unverified = other.first_unverified;
    }
}

// The median of a sample, so that a few wild values do not excuse the rest.
double typical_magnitude(const Piece &piece) {
    constexpr uint64_t samples = 255;
    const Array &array = piece.values.array;
    const uint64_t count = count_of(array.box);
    std::vector<double> magnitudes = {0};
    for (uint64_t i = 0; i < std::min(count, samples); i++) {
        const Coord coord = coord_at(array.box, count <= samples ? i : (i * 0x9e3779b97f4a7c15 >> 8) % count);
        const double magnitude = std::abs(array.at(coord).to_double());
        if (piece.values.has(coord) && std::isfinite(magnitude) && magnitude != 0) {
            magnitudes.push_back(magnitude);
        }
    }
    std::sort(magnitudes.begin(), magnitudes.end());
    // Where the picture is flat, a gradient is rounding noise in place of 0. What is smaller still cannot be
    // the noise of such large values, so those may be the wild ones.
    const double large = magnitudes[(magnitudes.size() - 1) * 49 / 50];
    magnitudes.erase(std::lower_bound(magnitudes.begin(), magnitudes.end(), large * 0x1p-32),
                     std::lower_bound(magnitudes.begin(), magnitudes.end(), large * 0x1p-18));
    return magnitudes[magnitudes.size() / 2];
}

std::vector<Tally> judge(Evaluator &evaluator, const std::vector<Subject> &subjects, const Box &tile,
                         const VerifyOptions &options) {
    return Judge(evaluator, subjects, tile, options).judge();
}

} // namespace hldump::tool::interpreter
