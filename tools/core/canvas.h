// Pastes arrays over each other, and notes which elements they cover.
#pragma once

#include <atomic>

#include "core/array.h"

namespace hldump::tool {

class Canvas {
public:
    Canvas(Type type, const Box &box) : values_(type, box), mask_(Type::boolean, box) {
    }

    // At least one, each of the canvas's type and within its box. Where they overlap, the last one wins.
    void paste(const std::vector<Array> &records);

    Values values() const;
    // Whether any element was overwritten with other bits.
    bool saw_difference() const {
        return saw_difference_;
    }

private:
    void paste_part(const Array &record, const Box &part);

    const NewArray values_, mask_;
    std::atomic<uint64_t> computed_{0};
    std::atomic<bool> saw_difference_{false};
};

} // namespace hldump::tool
