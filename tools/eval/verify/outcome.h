// What becomes of one stored value, given what its definition gives.
#pragma once

#include "eval/evaluator.h"
#include "eval/verify/tightness.h"
#include "eval/verify/verify.h"

namespace hldump::tool::eval {

struct Outcome {
    enum class Standing : uint8_t {
        verified,
        open,      // undecided, unless a variant gives it
        undecided, // for good
        unwritten, // undef
        faulty,    // wrong, or made from a fault
    };

    Standing standing = Standing::verified;
    // A verified value has one too, if that is accepted.
    std::optional<FindingKind> fault{};
    // Of the fault, or else of the doubt. Nothing where the stored value is at fault, or only its bound is too wide.
    std::optional<Site> site{};
    bool inherits = false;      // it is a NaN or an Inf because one was read at the site
    bool is_as_written = false; // rounding could avoid the fault, but the evaluation as written has it

    auto key() const {
        return std::tie(standing, fault, site, inherits, is_as_written);
    }
    bool operator<(const Outcome &other) const {
        return key() < other.key();
    }
};

// Decides the values of one stage, whose expected values come from `evaluator`.
struct ValueTest {
    const Evaluator &evaluator;
    const VerifyOptions &options;
    const Element stage;
    const Tightness &tightness;
    // No comparison, floor or cast can tip, so the middle of a bound is what float64 gives.
    const bool is_smooth;

    Outcome outcome_of(const Cell &expected, const Cell &stored, bool is_non_finite) const;
    // Whether `given`, from a variant, settles a value that was open.
    bool confirms(const Cell &given, const Cell &stored, const Outcome &open) const;
    // Of a value that no variant settles. `given` is from the evaluation as written.
    Outcome outcome_as_written(const Cell &given, const Cell &stored, const Outcome &open) const;
    // The error that a verified value may have.
    double tolerance_of(const Cell &expected) const;
};

// The stage or the argument that answers for an event, on the way to `reached`.
std::string name_at(const Algorithm &algorithm, const Site &site, Element reached);

// The element of the site's Func that it is part of.
Element element_at(const Algorithm &algorithm, const Site &site, Element reached);

} // namespace hldump::tool::eval
