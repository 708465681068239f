// A box of computed cells, kept while the Funcs that read it are evaluated.
#pragma once

#include <memory>

#include "eval/kernels/places.h"

namespace hldump::tool::eval {

// Keeps memory from one tile for the next, since fresh pages cost more than filling them.
class MemoryPool {
public:
    // The contents are arbitrary. The pool must outlive the memory.
    std::shared_ptr<uint8_t> take(size_t size);

private:
    std::multimap<size_t, std::shared_ptr<uint8_t>> spare_;
    size_t spare_size_ = 0;
};

class Region {
public:
    // Neighbours along `dense_dimension` are adjacent. Every cell must be written before any is read.
    Region(const Box &box, size_t dense_dimension, MemoryPool &pool);

    const Box &box() const {
        return box_;
    }
    const Coord &strides() const {
        return strides_;
    }
    size_t size() const {
        return size_;
    }
    int64_t offset_of(const Coord &coord) const;

    // From now on the box is `part`. Updates leave the rest half done.
    void crop(const Box &part);

    Cell cell(int64_t offset) const {
        const auto word = [&](size_t index) { return planes_[index] != nullptr ? planes_[index][offset] : Word{}; };
        return {word(value_plane), word(spread_plane), word(extra_plane), marks_ != nullptr ? marks_[offset] : 0};
    }
    void put(int64_t offset, const Cell &cell);

    // `out` may point into the region.
    void read(const Places &places, size_t count, Register &out) const;
    // Null for a plane that has been all zeros so far.
    Room planes_at(int64_t offset) const {
        Room row{};
        for (size_t index = 0; index < plane_count; index++) {
            row[index] = planes_[index] != nullptr ? planes_[index] + offset : nullptr;
        }
        return row;
    }
    void write(int64_t first, int64_t step, Register &lanes, size_t count);

    double terms = 1, grain = 0; // as for Lanes, in any cell

private:
    template<typename T>
    T *allocate();

    Box box_;
    Coord strides_;
    size_t size_ = 1;
    int64_t origin_ = 0;
    MemoryPool *pool_;
    bool is_blank_ = true;
    // Each is null while it would be all zeros, and else points at the box's mins.
    Room planes_{};
    Mark *marks_ = nullptr;
    std::vector<std::shared_ptr<uint8_t>> memory_;
};

} // namespace hldump::tool::eval
