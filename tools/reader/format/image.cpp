// What the picture formats share.
#include "reader/format/formats.h"

namespace hldump::tool {

Stage image_stage(std::string name, Type type, const Coord &stored, const std::function<Array()> &decode) {
    const size_t rank = stored[0] == 1 ? 2 : 3;
    Box box = box_with_extents({stored[1], stored[2], stored[0]});
    box.resize(rank);
    return single_record_stage(std::move(name), type, box, [decode, rank] {
        Array array = decode().permuted({1, 2, 0});
        array.box.resize(rank);
        array.strides.resize(rank);
        return array;
    });
}

} // namespace hldump::tool
