#include "eval/region.h"

#include "core/storage.h"

namespace hldump::tool::eval {
namespace {

constexpr size_t max_spare_size = size_t{24} << 20;

template<typename T>
void gather(T *__restrict out, const T *from, const Places &places, size_t count) {
    if (places.is_regular) {
        from += places.first;
        for (size_t i = 0; i < count; i++, from += i < count ? places.step : 0) {
            out[i] = *from;
        }
    } else {
        for (size_t i = 0; i < count; i++) {
            out[i] = from[places.offsets()[i]];
        }
    }
}

// Null stands for zeros.
template<typename T>
void scatter(T *to, int64_t step, const T *from, size_t count) {
    if (step == 1 && from != nullptr) {
        std::memmove(to, from, count * sizeof(T));
    } else if (step == 1) {
        std::fill_n(to, count, T{});
    } else {
        for (size_t i = 0; i < count; i++) {
            to[static_cast<int64_t>(i) * step] = from != nullptr ? from[i] : T{};
        }
    }
}

} // namespace

std::shared_ptr<uint8_t> MemoryPool::take(size_t size) {
    if (size > max_spare_size / 2) {
        return allocate_zeros(size);
    }
    std::shared_ptr<uint8_t> memory;
    if (const auto found = spare_.lower_bound(size); found != spare_.end() && found->first <= 2 * size) {
        size = found->first;
        memory = std::move(found->second);
        spare_.erase(found);
        spare_size_ -= size;
    } else {
        constexpr std::align_val_t line{64};
        memory.reset(static_cast<uint8_t *>(operator new(size, line)),
                     [](uint8_t *start) { operator delete(start, line); });
    }
    return {memory.get(), [this, memory, size](uint8_t *) {
                if (spare_size_ + size > max_spare_size) {
                    spare_.clear();
                    spare_size_ = 0;
                }
                spare_.emplace(size, memory);
                spare_size_ += size;
            }};
}

Region::Region(const Box &box, size_t dense_dimension, MemoryPool &pool)
    : box_(box), strides_(box.size()), pool_(&pool) {
    for (size_t i = 0; i < box.size(); i++) {
        const size_t d = i == 0 ? dense_dimension : i <= dense_dimension ? i - 1 : i;
        strides_[d] = static_cast<int64_t>(size_);
        size_ *= box[d].extent;
    }
    planes_[value_plane] = allocate<Word>();
}

template<typename T>
T *Region::allocate() {
    memory_.push_back(pool_->take(size_ * sizeof(T)));
    T *start = reinterpret_cast<T *>(memory_.back().get());
    if (!is_blank_) {
        std::fill_n(start, size_, T{});
    }
    return start + origin_;
}

int64_t Region::offset_of(const Coord &coord) const {
    int64_t offset = 0;
    for (size_t d = 0; d < box_.size(); d++) {
        offset += (coord[d] - box_[d].min) * strides_[d];
    }
    return offset;
}

void Region::crop(const Box &part) {
    const int64_t offset = offset_of(mins_of(part));
    for (Word *&plane : planes_) {
        plane = plane != nullptr ? plane + offset : nullptr;
    }
    marks_ = marks_ != nullptr ? marks_ + offset : nullptr;
    origin_ += offset;
    box_ = part;
}

void Region::put(int64_t offset, const Cell &cell) {
    const Word words[] = {cell.value, cell.spread, cell.extra};
    for (size_t index = 0; index < plane_count; index++) {
        if (planes_[index] == nullptr && words[index].integer != 0) {
            planes_[index] = allocate<Word>();
        }
        if (planes_[index] != nullptr) {
            planes_[index][offset] = words[index];
        }
    }
    if (marks_ == nullptr && cell.mark != 0) {
        marks_ = allocate<Mark>();
    }
    if (marks_ != nullptr) {
        marks_[offset] = cell.mark;
    }
}

void Region::read(const Places &places, size_t count, Register &out) const {
    const bool is_dense = places.is_regular && (places.step == 1 || count == 1);
    out.start();
    out.terms = terms;
    out.grain = grain;
    for (size_t index = 0; index < plane_count; index++) {
        if (planes_[index] != nullptr && is_dense) {
            out.planes[index] = planes_[index] + places.first;
        } else if (planes_[index] != nullptr) {
            gather(out.fresh(index), planes_[index], places, count);
        }
    }
    if (marks_ != nullptr) {
        Mark *marks = out.fresh_marks();
        gather(marks, marks_, places, count);
        out.marks = std::any_of(marks, marks + count, [](Mark mark) { return mark != 0; }) ? marks : nullptr;
    }
}

void Region::write(int64_t first, int64_t step, Register &lanes, size_t count) {
    lanes.fill(count);
    for (size_t index = 0; index < plane_count; index++) {
        if (planes_[index] == nullptr && lanes.planes[index] != nullptr) {
            planes_[index] = allocate<Word>();
        }
        if (planes_[index] != nullptr && planes_[index] + first != lanes.planes[index]) {
            scatter(planes_[index] + first, step, lanes.planes[index], count);
        }
    }
    if (marks_ == nullptr && lanes.marks != nullptr) {
        marks_ = allocate<Mark>();
    }
    if (marks_ != nullptr) {
        scatter(marks_ + first, step, lanes.marks, count);
    }
    is_blank_ = false;
}

} // namespace hldump::tool::eval
