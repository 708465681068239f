// Rebuilds one argument of a captured call, for a pipeline's _argv entry point.
#pragma once

#include "core/halide_buffer.h"
#include "reader/dump.h"

namespace hldump::tool {

class CallArgument {
public:
    // `captured` may be null. `replacement` is a file or, for a scalar, a number.
    CallArgument(const halide_filter_argument_t &wanted, const Argument *captured,
                 const std::optional<std::string> &replacement);
    CallArgument(const CallArgument &) = delete;
    CallArgument &operator=(const CallArgument &) = delete;
    ~CallArgument();

    // This argument's element of argv.
    void *pointer();
    // A buffer's values, fetched from its device if need be.
    const Array &values();

private:
    // Lays out zeroed memory with these strides, in elements.
    void allocate(Type type, const Box &box, const Coord &strides);

    uint64_t scalar_ = 0;
    Array array_;
    std::optional<HalideView> buffer_;
};

} // namespace hldump::tool
