// A pipeline in each of the builds that the capture contests compare.
#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace bench {

enum class Build { Plain, Instrumented, Traced };

// Returns the output's bytes, which last until the next call.
using Contestant = std::function<std::string_view(Build)>;

// JIT-compiles "convolution", "pyramid", "recursive" or "thousand". They have no traced build.
Contestant tuned_pipeline(const std::string &name);

// Defines a pipeline of that many small Funcs, and returns a function that lowers it.
std::function<void()> lowering_of(int funcs, Build build);

} // namespace bench
