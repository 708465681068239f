// Runs a pipeline under Halide's JIT, and opens its capture.
#pragma once

#include "diagnose/check/check.h"
#include "eval/recompute.h"
#include "hldump.h"
#include "hldump_halide.h"
#include "present/check_text.h"
#include "recording/recording.h"
#include "support/scratch_directory.h"

namespace test {

using namespace Halide;
namespace tool = hldump::tool;
namespace ir = tool::ir;
namespace eval = tool::eval;

// With no counter added to the name.
inline Func named(const std::string &name) {
    return Func(Internal::Function(name));
}

template<typename T>
Buffer<T> buffer_of(const std::string &name, const std::vector<T> &values) {
    Buffer<T> buffer(static_cast<int>(values.size()), name);
    std::copy(values.begin(), values.end(), buffer.data());
    return buffer;
}

inline tool::Dump capture(Pipeline pipeline, const std::function<void(Pipeline &)> &realize) {
    static int count = 0;
    const std::string path = std::to_string(count++) + ".tar";
    hldump::instrument(pipeline);
    hldump_set("HLDUMP_CAPTURE", path.c_str());
    realize(pipeline);
    hldump_set("HLDUMP_CAPTURE", nullptr);
    hldump_end_capture();
    return tool::open_dump(path);
}

inline tool::Dump capture(const Func &output, const std::vector<int> &size) {
    return capture(output, [&](Pipeline &pipeline) { pipeline.realize(size); });
}

} // namespace test
