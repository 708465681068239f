#include "core/canvas.h"

#include <cstring>

#include "core/blocks.h"
#include "core/parallel.h"

namespace hldump::tool {
namespace {

// How many of the marks are as the first is.
int64_t run_length(const uint8_t *marks, int64_t step, int64_t count) {
    if (step == 1) {
        const auto *other = static_cast<const uint8_t *>(std::memchr(marks, 1 - *marks, count));
        return other != nullptr ? other - marks : count;
    }
    int64_t run = 1;
    while (run < count && marks[run * step] == *marks) {
        run++;
    }
    return run;
}

void set_marks(uint8_t *marks, int64_t step, int64_t count) {
    if (step == 1) {
        std::memset(marks, 1, count);
    }
    for (int64_t i = 0; step != 1 && i < count; i++) {
        marks[i * step] = 1;
    }
}

bool are_equal(const uint8_t *a, int64_t a_step, const uint8_t *b, int64_t b_step, int64_t count, size_t size) {
    if (a_step == b_step && a_step == static_cast<int64_t>(size)) {
        return std::memcmp(a, b, count * size) == 0;
    }
    for (int64_t i = 0; i < count; i++) {
        if (std::memcmp(a + i * a_step, b + i * b_step, size) != 0) {
            return false;
        }
    }
    return true;
}

} // namespace

// Each thread takes a band of the box, so the records still land in their order.
void Canvas::paste(const std::vector<Array> &records) {
    constexpr double least_band_volume = 1 << 18;
    constexpr int64_t most_bands = 8;
    Box hull = records[0].box;
    for (const Array &record : records) {
        hull = bounding_box(std::move(hull), record.box);
    }
    const auto outer = std::find_if(hull.rbegin(), hull.rend(), [](Span span) { return span.extent >= most_bands; });
    const auto bands = static_cast<int64_t>(std::min<double>(volume_of(hull) / least_band_volume, most_bands));
    if (outer == hull.rend() || bands < 2) {
        std::for_each(records.begin(), records.end(), [&](const Array &record) { paste_part(record, record.box); });
        return;
    }
    const size_t d = hull.rend() - outer - 1;
    const int64_t width = (outer->extent + bands - 1) / bands;
    parallel_for({}, bands, [&](size_t band) {
        const int64_t start = outer->min + static_cast<int64_t>(band) * width;
        Box part;
        for (const Array &record : records) {
            part = record.box;
            part[d].min = std::max(start, part[d].min);
            part[d].extent = std::min(start + width, record.box[d].end()) - part[d].min;
            if (part[d].extent > 0) {
                paste_part(record, part);
            }
        }
    });
}

void Canvas::paste_part(const Array &record, const Box &part) {
    const size_t size = size_of(record.type);
    const Rows rows(part, {&record, &values_.array, &mask_.array});
    const int64_t from_step = rows.step(0), to_step = rows.step(1), mark_step = rows.step(2);
    uint64_t added = 0;
    bool differs = false;
    rows.for_each(0, count_of(part), [&](const Row &row) {
        for (int64_t i = 0, run = 0, count = static_cast<int64_t>(row.count); i < count; i += run) {
            const uint8_t *from = row.start[0] + i * from_step;
            auto *to = const_cast<uint8_t *>(row.start[1]) + i * to_step;
            auto *marks = const_cast<uint8_t *>(row.start[2]) + i * mark_step;
            run = run_length(marks, mark_step, count - i);
            if (*marks == 0) {
                added += run;
                set_marks(marks, mark_step, run);
            } else if (!differs && are_equal(to, to_step, from, from_step, run, size)) {
                continue;
            } else {
                differs = true;
            }
            copy_elements(to, to_step, from, from_step, run, size);
        }
        return true;
    });
    computed_ += added;
    if (differs) {
        saw_difference_ = true;
    }
}

Values Canvas::values() const {
    const bool is_whole = computed_ == count_of(values_.array.box);
    return {values_.array, is_whole ? std::nullopt : std::optional(mask_.array), computed_};
}

} // namespace hldump::tool
