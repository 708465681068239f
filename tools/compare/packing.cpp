#include "compare/packing.h"

#include "core/blocks.h"

namespace hldump::tool {

Packer::Packer(const Stage &stage) : packed_(*stage.type, {{0, static_cast<int64_t>(stage.recorded)}}) {
}

void Packer::add(const Values &values, const Values *other) {
    const size_t size = size_of(values.array.type);
    for_each_block(values.array.box, values, other, 0, count_of(values.array.box), [&](const Block &block) {
        std::memcpy(packed_.data + count_ * size, block.a, block.count * size);
        count_ += static_cast<int64_t>(block.count);
        return true;
    });
}

Values Packer::values() const {
    return Values::whole(packed_.array.cropped({{0, count_}}));
}

Values load_packed(const Stage &stage) {
    if (is_one_piece(stage)) {
        return load(stage);
    }
    Packer packer(stage);
    for (const Piece &piece : pieces_of(stage)) {
        packer.add(load(stage, piece));
    }
    return packer.values();
}

} // namespace hldump::tool
