// Something in an input that cannot be examined, and so stands in the way of "clean" and "equal".
#pragma once

#include <string>
#include <string_view>

namespace hldump::tool {

// From the mildest, since a command accepts the kinds up to some point.
enum class GapKind {
    unfinished, // the run, or the writing of its capture, stopped early
    unmatched,  // it may be whole, but there is nothing to compare it with
    undecided,  // its values were read, but are neither verified nor wrong
    unread,     // the tool passes over it
    damaged,    // it breaks the rules of its format
};

struct Gap {
    GapKind kind;
    std::string what;    // with its place: "the header at offset 512 is damaged"
    std::string why{};   // or what to do about it; may be empty
    std::string array{}; // the name to select it by, if it is one array; otherwise it may hide any

    // `side` tells which of two inputs has it.
    std::string text(std::string_view side = "") const {
        return what + (side.empty() ? "" : " in ") + std::string(side) + (why.empty() ? "" : ": ") + why;
    }
};

} // namespace hldump::tool
