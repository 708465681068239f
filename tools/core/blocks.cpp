#include "core/blocks.h"

#include <algorithm>

namespace hldump::tool {
namespace {

template<size_t Size>
void copy_strided(uint8_t *to, int64_t to_step, const uint8_t *from, int64_t from_step, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        std::memcpy(to + i * to_step, from + i * from_step, Size);
    }
}

// The elements of a row from `offset` on, gathered into `scratch` unless they are dense already.
const uint8_t *dense_part(const uint8_t *row, int64_t step, uint64_t offset, size_t count, size_t element_size,
                          uint8_t *scratch) {
    const uint8_t *start = row + static_cast<int64_t>(offset) * step;
    if (step == static_cast<int64_t>(element_size)) {
        // The processor's own prefetching stops at the end of each page.
        constexpr size_t page_size = 4096, line_size = 64;
        for (size_t ahead = page_size; ahead < page_size + count * element_size; ahead += line_size) {
            __builtin_prefetch(start + ahead);
        }
        return start;
    }
    copy_elements(scratch, static_cast<int64_t>(element_size), start, step, count, element_size);
    return scratch;
}

size_t find_byte(const uint8_t *bytes, size_t from, size_t end, uint8_t value) {
    const void *found = std::memchr(bytes + from, value, end - from);
    return found == nullptr ? end : static_cast<const uint8_t *>(found) - bytes;
}

} // namespace

Rows::Rows(const Box &box, std::initializer_list<const Array *> arrays) {
    const bool empty = count_of(box) == 0;
    for (size_t d = 0; d < box.size() && !empty; d++) {
        Loop loop{static_cast<uint64_t>(box[d].extent), {}};
        bool continues = !loops_.empty();
        for (size_t i = 0; i < arrays.size(); i++) {
            const Array *array = arrays.begin()[i];
            loop.strides[i] = array == nullptr ? 0 : array->strides[d];
            continues =
                continues && loop.strides[i] == loops_.back().strides[i] * static_cast<int64_t>(loops_.back().extent);
        }
        if (continues) {
            loops_.back().extent *= loop.extent;
        } else if (loop.extent != 1) {
            loops_.push_back(loop);
        }
    }
    if (loops_.empty()) {
        loops_.push_back({1, {}});
    }
    const Coord mins = mins_of(box);
    for (size_t i = 0; i < arrays.size() && !empty; i++) {
        const Array *array = arrays.begin()[i];
        origin_[i] = array == nullptr ? nullptr : array->address(mins);
    }
}

void Rows::for_each(uint64_t begin, uint64_t end, const std::function<bool(const Row &)> &visit) const {
    for (uint64_t index = begin; index < end;) {
        Row row{index, std::min(loops_[0].extent - index % loops_[0].extent, end - index), origin_};
        uint64_t rest = index;
        for (const Loop &loop : loops_) {
            const auto position = static_cast<int64_t>(rest % loop.extent);
            rest /= loop.extent;
            for (size_t i = 0; i < max_walked_arrays; i++) {
                row.start[i] += position * loop.strides[i];
            }
        }
        if (!visit(row)) {
            return;
        }
        index += row.count;
    }
}

void copy_elements(uint8_t *to, int64_t to_step, const uint8_t *from, int64_t from_step, uint64_t count,
                   size_t element_size) {
    if (to_step == from_step && to_step == static_cast<int64_t>(element_size)) {
        std::memcpy(to, from, count * element_size);
        return;
    }
    const auto copy = element_size == 1   ? copy_strided<1>
                      : element_size == 2 ? copy_strided<2>
                      : element_size == 4 ? copy_strided<4>
                                          : copy_strided<8>;
    copy(to, to_step, from, from_step, static_cast<int64_t>(count));
}

void for_each_block(const Box &box, const Values &a, const Values *b, uint64_t begin, uint64_t end,
                    const std::function<bool(const Block &)> &visit) {
    const Array *mask_a = a.mask ? &*a.mask : nullptr;
    const Array *mask_b = b != nullptr && b->mask ? &*b->mask : nullptr;
    const Rows rows(box, {&a.array, b == nullptr ? nullptr : &b->array, mask_a, mask_b});
    const size_t size_a = size_of(a.array.type);
    const size_t size_b = b == nullptr ? 0 : size_of(b->array.type);
    uint8_t scratch[max_walked_arrays][block_size * sizeof(double)];

    rows.for_each(begin, end, [&](const Row &row) {
        for (uint64_t offset = 0; offset < row.count; offset += block_size) {
            const size_t count = std::min<uint64_t>(block_size, row.count - offset);
            const auto part = [&](size_t i, size_t size) {
                return row.start[i] == nullptr
                           ? nullptr
                           : dense_part(row.start[i], rows.step(i), offset, count, size, scratch[i]);
            };
            const uint8_t *elements_a = part(0, size_a);
            const uint8_t *elements_b = part(1, size_b);
            const uint8_t *mask = part(mask_a != nullptr ? 2 : 3, 1);
            if (mask_a != nullptr && mask_b != nullptr) {
                std::transform(mask, mask + count, part(3, 1), scratch[2], std::bit_and<>());
                mask = scratch[2];
            }
            for (size_t stop = 0; stop < count;) {
                const size_t first = mask == nullptr ? 0 : find_byte(mask, stop, count, 1);
                stop = mask == nullptr ? count : find_byte(mask, first, count, 0);
                if (first < stop && !visit({row.index + offset + first, stop - first, elements_a + first * size_a,
                                            elements_b + first * size_b})) {
                    return false;
                }
            }
        }
        return true;
    });
}

} // namespace hldump::tool
