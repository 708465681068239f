// Float32 pipelines drawn from a seed: long sums, scans, recursive filters, resampling and normalization,
// under schedules that change the order of their terms.
#pragma once

#include "Halide.h"

namespace test {

// With a mean of 0 and a deviation of 1, and the same on every platform.
Halide::Buffer<float> normal_noise(const std::vector<int> &size, const std::string &name = "in", int seed = 1);

struct RandomFloats {
    Halide::Func output;
    std::vector<int> size;
};

RandomFloats random_floats(int seed);

} // namespace test
