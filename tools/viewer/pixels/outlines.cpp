#include "viewer/pixels/outlines.h"

#include <algorithm>

namespace hldump::tool {

std::vector<Box> arranged_outlines(const Stage &stage, const Piece &piece, const Axes &axes) {
    std::vector<Box> boxes = outlines(stage, piece);
    for (Box &box : boxes) {
        box = axes.arrange(box);
    }
    return boxes;
}

void keep_nearest(std::vector<Box> &boxes, size_t count, const Coord &centre) {
    const auto distance = [&](const Box &box) {
        int64_t farthest = 0;
        for (size_t d = 0; d < box.size(); d++) {
            farthest = std::max({farthest, box[d].min - centre[d], centre[d] - box[d].end() + 1});
        }
        return farthest;
    };
    if (count < boxes.size()) {
        std::nth_element(boxes.begin(), boxes.begin() + count, boxes.end(),
                         [&](const Box &a, const Box &b) { return distance(a) < distance(b); });
        boxes.resize(count);
    }
}

std::vector<uint8_t> pack_outlines(const std::vector<Box> &boxes) {
    std::vector<int32_t> numbers;
    for (const Box &box : boxes) {
        for (const Span &span : box) {
            numbers.push_back(static_cast<int32_t>(span.min));
            numbers.push_back(static_cast<int32_t>(span.extent));
        }
    }
    const auto *bytes = reinterpret_cast<const uint8_t *>(numbers.data());
    return {bytes, bytes + numbers.size() * sizeof(int32_t)};
}

} // namespace hldump::tool
