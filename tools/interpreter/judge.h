// Compares one tile of a stored Func with its definition.
#pragma once

#include "interpreter/evaluator.h"

namespace hldump::tool::interpreter {

struct Blame {
    std::optional<Site> site; // nothing where the stored value itself is at fault
    Fault fault;

    // The stored value comes after all that it is made from.
    bool operator<(const Blame &other) const {
        return std::tuple(!site, site, fault) < std::tuple(!other.site, other.site, other.fault);
    }
};

struct Reach {
    uint64_t count = 0;
    Coord first;
};

// For one stage.
struct Tally {
    uint64_t verified = 0;
    std::map<std::optional<Site>, uint64_t> undecided; // no site where only the bound was too wide
    std::map<Blame, Reach> blames;
    std::set<Site> inherited;
    std::optional<Coord> first_unverified; // undecided or blamed

    void add(const Tally &other);
};

// One piece of one element of a stored Func.
struct Subject {
    Element element;
    const Piece &piece;
    double typical; // magnitude of its values
};

double typical_magnitude(const Piece &piece);

// The subjects are elements of one Func, and the result has a tally for each.
std::vector<Tally> judge(Evaluator &evaluator, const std::vector<Subject> &subjects, const Box &tile,
                         const VerifyOptions &options);

// The first value of a recorded stage with definitions that verify() would not count as verified. Throws TooCostly.
std::optional<Coord> first_unverified(const Run &run, Element stage, const VerifyOptions &options);

} // namespace hldump::tool::interpreter
