// One call that schedules a Func or constrains an argument, as docs/algorithm-format.md describes it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace hldump::tool::ir {

struct DirectiveArgument {
    // Those from `tail` on are Halide's enums.
    // clang-format off
    enum class Kind : uint8_t {
        var, rvar, expr, undefined, func, stage, buffer, boolean, text,
        tail, device, partition, memory, prefetch_bound, alignment
    };
    // clang-format on

    Kind kind = Kind::undefined;
    std::string name;    // of the loop, Func, buffer or enumerator; the text; or "true" or "false"
    uint32_t number = 0; // an Expr's node, or a stage's definition
};

struct Directive {
    std::string name;
    std::vector<DirectiveArgument> arguments;
    // What it is called on. With none of these, that is the Func or the argument itself.
    std::optional<uint32_t> definition; // 0 for the pure one
    std::optional<uint32_t> within;     // the position of an earlier `specialize` of that definition
    std::optional<uint32_t> dimension;  // of a buffer
    std::string source;                 // "file:line", or empty
    // Version 1 has only text for people. Then `name` is that text, and may be of several calls.
    bool is_text = false;
};

} // namespace hldump::tool::ir
