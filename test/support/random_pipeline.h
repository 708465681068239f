// Pipelines drawn from a seed, with a schedule drawn from another, and perhaps one planted change.
//
// They have every type, Tuples, reductions, scans, histograms, boundary conditions and indexes that
// depend on data. None has undefined behaviour, a NaN or an Inf, with or without its change.
#pragma once

#include <optional>

#include "Halide.h"

namespace test {

enum class Change {
    constant,  // in a pure definition
    offset,    // of a read there
    operation, // there: + for -, min for max, and so on
    input_pixel,
    update, // any of the first three, in an update
};

struct Recipe {
    int algorithm = 0;
    std::optional<int> schedule{}; // without one, every Func is computed at root in plain loops
    std::optional<Change> change{};
    int place = 0; // chooses among the places where such a change can go
};

// It need not reach any stored value.
struct Planted {
    std::string stage; // a Func or an input; not an element of a Tuple
    std::optional<size_t> update{};
    std::vector<int64_t> coord{}; // of an input's pixel
};

struct RandomPipeline {
    Halide::Func output; // every recipe with one algorithm gives its Funcs and inputs the same names
    std::vector<int> size;
    bool is_exact = false; // it has no floats
    std::optional<Planted> planted;
};

RandomPipeline random_pipeline(const Recipe &recipe);

} // namespace test
