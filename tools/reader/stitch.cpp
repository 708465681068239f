#include "reader/stitch.h"

#include <algorithm>
#include <utility>

#include "core/blocks.h"
#include "core/error.h"
#include "core/progress.h"
#include "core/text.h"

namespace hldump::tool {
namespace {

// Two tiny records far apart must not make the reader allocate all that lies between them.
void refuse_if_sparse(const Stage &stage) {
    constexpr uint64_t always_fine = uint64_t{1} << 24;
    constexpr uint64_t max_spread = 4096;
    const uint64_t bounded = count_of(stage.region);
    if (bounded > always_fine && bounded / max_spread > stage.recorded) {
        fail("stage {} has {} scattered over {}, too far apart to stitch; extract its records with tar", stage.name,
             counted(stage.recorded, "value"), box_text(stage.region));
    }
}

// Returns how many of the box's elements were not marked before.
uint64_t mark_computed(const NewArray &mask, const Box &box) {
    uint64_t added = 0;
    const Rows rows(box, {&mask.array});
    rows.for_each(0, count_of(box), [&](const Row &row) {
        uint8_t *marks = mask.data + (row.start[0] - mask.array.data);
        const int64_t step = rows.step(0);
        if (step == 1 && std::memchr(marks, 1, row.count) == nullptr) {
            std::memset(marks, 1, row.count);
            added += row.count;
            return true;
        }
        for (uint64_t i = 0; i < row.count; i++, marks += step) {
            added += 1 - std::exchange(*marks, 1);
        }
        return true;
    });
    return added;
}

} // namespace

Values load(const Stage &stage) {
    if (!stage.has_values()) {
        fail("{} has no values: {}", stage.name, stage.absence);
    }
    if (stage.record_count == 1) {
        return Values::whole(stage.record(0));
    }
    refuse_if_sparse(stage);
    const NewArray stitched(*stage.type, stage.region);
    const NewArray mask(Type::boolean, stage.region);
    uint64_t computed = 0;
    for (size_t i = 0; i < stage.record_count; i++) {
        report_progress("stitching", i, stage.record_count);
        const Array record = stage.record(i);
        stitched.paste(record);
        computed += mark_computed(mask, record.box);
    }
    return {stitched.array, computed == count_of(stage.region) ? std::nullopt : std::optional(mask.array), computed};
}

std::vector<Box> outlines(const Stage &stage) {
    std::vector<Box> boxes;
    for (size_t i = 0; i < stage.record_count; i++) {
        boxes.push_back(stage.record_count == 1 ? stage.region : stage.record(i).box);
    }
    return boxes;
}

} // namespace hldump::tool
