// Joins small records that follow each other, such as the rows of a sliding window. Written one by
// one, their headers would be larger than their values.
#pragma once

#include "frame.h"

namespace {

// Whose records these are. The address keeps the tiles of different threads apart.
struct Series {
    const Frame *frame;
    const char *stage;
    uint32_t *count;
    const void *storage;

    bool operator==(const Series &other) const {
        return count == other.count && storage == other.storage;
    }
    uint32_t key() const {
        return uint32_t((uint64_t(uintptr_t(count)) * 31 + uintptr_t(storage)) * 0x9E3779B97F4A7C15 >> 32) | 1;
    }
};

#if HLDUMP_POOL_SLOTS > 0

constexpr size_t largest_merged_record = 16 << 10;

// Records of one shape, each just past the last along one dimension.
struct alignas(64) Batch {
    uint32_t lock;
    Series series;
    Array first;
    size_t record_size;
    int32_t records;
    int along;
    alignas(64) uint8_t values[128 << 10];

    bool can_take(const Series &from, const Array &next) {
        if (records == 0 || !(series == from) || (records + 1) * record_size > sizeof values) {
            return false;
        }
        int moved = -1;
        for (int d = 0; d < first.rank; d++) {
            if (next.extent[d] != first.extent[d] || (next.min[d] != first.min[d] && moved >= 0)) {
                return false;
            }
            moved = next.min[d] != first.min[d] ? d : moved;
        }
        if (moved < 0 || (records > 1 && moved != along) ||
            next.min[moved] != first.min[moved] + int64_t(records) * first.extent[moved]) {
            return false;
        }
        along = moved;
        return true;
    }

    void flush() {
        if (records == 0) {
            return;
        }
        const ElementType &stored = npy_stored_type(first);
        View view(values, stored.size);
        int64_t stride = stored.size;
        for (int d = 0; d < first.rank; d++) {
            view.add_axis(first.extent[d], stride);
            stride *= first.extent[d];
            if (d == along) {
                view.add_axis(records, int64_t(record_size));
                first.extent[d] *= records;
            }
        }
        series.frame->append_record(series.stage, *series.count, first, view);
        records = 0;
    }
};

class Merger {
public:
    bool try_add(const Series &series, const Array &array, const View &elements) {
        const uint64_t size = elements.written_size();
        if (size > largest_merged_record) {
            return false;
        }
        const uint32_t index = batch_for(series.key());
        Batch &batch = batches[index];
        with_lock(batch.lock, [&] {
            if (!batch.can_take(series, array)) {
                batch.flush();
                batch.series = series;
                batch.first = array;
                batch.record_size = size_t(size);
                batch.along = 0;
                __atomic_store_n(&keys[index], series.key(), __ATOMIC_RELAXED);
            }
            gather_all(elements, batch.values + batch.records++ * batch.record_size);
        });
        return true;
    }

    void flush(const Frame &frame) {
        for (uint32_t index = 0; index < batch_count; index++) {
            Batch &batch = batches[index];
            if (__atomic_load_n(&keys[index], __ATOMIC_ACQUIRE) == 0) {
                continue;
            }
            with_lock(batch.lock, [&] {
                if (batch.series.frame == &frame) {
                    batch.flush();
                    __atomic_store_n(&keys[index], 0, __ATOMIC_RELEASE);
                }
            });
        }
    }

private:
    static constexpr uint32_t batch_count = 64;

    // A hint for finding a series's batch without a lock; 0 where the batch is empty.
    uint32_t keys[batch_count] = {};
    Batch batches[batch_count] = {};

    // The series's own, else an empty one, else one to push out.
    uint32_t batch_for(uint32_t key) {
        uint32_t chosen = key / 2 % batch_count;
        bool found_empty = false;
        for (uint32_t index = 0; index < batch_count; index++) {
            const uint32_t held = __atomic_load_n(&keys[index], __ATOMIC_RELAXED);
            if (held == key) {
                return index;
            }
            chosen = held == 0 && !found_empty ? index : chosen;
            found_empty = found_empty || held == 0;
        }
        return chosen;
    }
};

#else

struct Merger {
    bool try_add(const Series &, const Array &, const View &) {
        return false;
    }
    void flush(const Frame &) {
    }
};

#endif

Merger merger = {};

} // namespace
