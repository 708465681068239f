#include "reader/dump.h"

#include <algorithm>
#include <utility>

#include "core/blocks.h"
#include "core/cast.h"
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

Stage single_record_stage(std::string name, Type type, Box region, std::function<Array()> read) {
    Stage stage;
    stage.name = std::move(name);
    stage.type = type;
    stage.record_count = 1;
    stage.recorded = count_of(region);
    stage.record = [type, mins = mins_of(region), read = std::move(read)](size_t) {
        Array array = cast(read(), type);
        array.box = moved_to(array.box, mins);
        return array;
    };
    stage.region = std::move(region);
    return stage;
}

Stage single_record_stage(std::string name, const Array &array) {
    return single_record_stage(std::move(name), array.type, array.box, [array] { return array; });
}

Stage absent_stage(std::string name, std::string why) {
    Stage stage;
    stage.name = std::move(name);
    stage.absence = std::move(why);
    return stage;
}

void set_mins(Stage &stage, const Coord &mins) {
    stage.region = moved_to(stage.region, mins);
    stage.has_mins = true;
    stage.record = [mins, record = stage.record](size_t index) {
        Array array = record(index);
        array.box = moved_to(array.box, mins);
        return array;
    };
}

void set_true_type(Stage &stage, Type type) {
    const bool was_widened = (stage.type == Type::f32 && (type == Type::f16 || type == Type::bf16)) ||
                             (stage.type == Type::u8 && type == Type::boolean);
    if (was_widened) {
        stage.type = type;
        stage.record = [type, record = stage.record](size_t index) { return cast(record(index), type); };
    }
}

bool can_be_complex(Type type, const Box &box) {
    return (type == Type::f32 || type == Type::f64) && !box.empty() && box[0].extent == 2;
}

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

std::string frame_text(const Frame &frame) {
    return fmt::format("{}{}frame {}", frame.pipeline, frame.pipeline.empty() ? "" : " ", frame.number);
}

} // namespace hldump::tool
