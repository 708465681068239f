#include "recording/redundancy.h"

#include <algorithm>

#include "reader/stitch.h"

namespace hldump::tool {

uint64_t count_distinct(const Stage &stage) {
    if (stage.record_count <= 1) {
        return stage.recorded;
    }
    const std::vector<Box> records = outlines(stage);
    const uint8_t one = 1;
    uint64_t distinct = 0;
    for (const Piece &piece : pieces_of(records)) {
        const NewArray covered(Type::u8, piece.box);
        for (const size_t i : piece.records) {
            covered.paste({Type::u8, intersection(records[i], piece.box), Coord(piece.box.size()), &one, nullptr});
        }
        distinct += std::count(covered.data, covered.data + count_of(piece.box), one);
    }
    return distinct;
}

} // namespace hldump::tool
