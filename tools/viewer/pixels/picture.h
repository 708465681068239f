// Draws one slice of an array as an 8-bit PNG.
#pragma once

#include <string>

#include "viewer/pixels/palette.h"

namespace hldump::tool {

struct PictureOptions {
    std::optional<Range> range;
    // A coordinate for each dimension that is not drawn. An absent one is the dimension's first,
    // or all of the colour channels.
    std::vector<std::optional<int64_t>> slice;
};

// "LOW,HIGH"
Range parse_range(const std::string &text);
// Coordinates between commas, with ":" for an absent one.
std::vector<std::optional<int64_t>> parse_slice(const std::string &text);

struct Picture {
    Box region; // what was drawn
    Range range;
    const char *map;  // "grey", "diverging" or "colour"
    std::string note; // what was left out without being asked
};

Picture write_picture(const std::string &path, const Values &values, const PictureOptions &options);

} // namespace hldump::tool
