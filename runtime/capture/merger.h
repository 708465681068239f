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

// Records of one shape, each just past the last along one dimension, and then perhaps more such
// lines, each just past the last across another.
struct alignas(64) Batch {
    uint32_t lock;
    Series series;
    Array first;
    size_t record_size;
    int32_t records;
    int32_t line; // records in one, or 0 during the first
    int along, across;
    hldump::run::SpooledBatch *spooled; // has the values, unless it is null
    alignas(64) uint8_t own_values[sizeof hldump::run::SpooledBatch::values];

    uint8_t *values() {
        return spooled != nullptr ? spooled->values : own_values;
    }

    // Returns false if the spool has no room for the stage's name.
    bool begin(const Series &from, const Array &array, size_t size, hldump::run::SpooledBatch *in_spool) {
        series = from;
        first = array;
        record_size = size;
        along = across = -1;
        spooled = in_spool;
        if (spooled == nullptr) {
            return true;
        }
        spooled->rank = array.rank;
        static_assert(sizeof spooled->min == sizeof array.min);
        __builtin_memcpy(spooled->min, array.min, sizeof array.min);
        __builtin_memcpy(spooled->extent, array.extent, sizeof array.extent);
        __builtin_memcpy(spooled->type, npy_stored_type(array).name, sizeof array.type.name);
        ByteWriter folder(spooled->folder, sizeof spooled->folder);
        series.frame->name([&](ByteWriter &out) { write_escaped(out, series.stage), out.u8('/'); })(folder);
        folder.terminated();
        return folder.position() < sizeof spooled->folder;
    }

    void add(const View &elements) {
        gather_all(elements, values() + records++ * record_size);
        if (spooled != nullptr) {
            spooled->along = along;
            spooled->across = across;
            __atomic_signal_fence(__ATOMIC_RELEASE);
            spooled->line = line;
            __atomic_signal_fence(__ATOMIC_RELEASE);
            spooled->records = records;
        }
    }

    bool can_take(const Series &from, const Array &next) {
        if (records == 0 || !(series == from) || (records + 1) * record_size > sizeof own_values) {
            return false;
        }
        int moved = 0;
        for (int d = 0; d < first.rank; d++) {
            moved = next.min[d] != first.min[d] ? d : moved;
        }
        along = records == 1 ? moved : along;
        const bool starts_second_line = line == 0 && moved != along;
        across = starts_second_line ? moved : across;
        const int32_t length = starts_second_line ? records : line;
        for (int d = 0; d < first.rank; d++) {
            const int64_t steps = d == along                  ? (length > 0 ? records % length : records)
                                  : d == across && length > 0 ? records / length
                                                              : 0;
            if (next.extent[d] != first.extent[d] || next.min[d] != first.min[d] + steps * first.extent[d]) {
                return false;
            }
        }
        line = length;
        return first.rank > 0;
    }

    void flush() {
        const int32_t lines = line > 0 ? records / line : 0;
        append(0, lines, line);
        append(lines, 1, records - lines * line);
        records = line = 0;
        if (spooled != nullptr) {
            spooled->records = 0;
            __atomic_signal_fence(__ATOMIC_SEQ_CST);
        }
        spooled = nullptr;
    }

    void append(int32_t first_line, int32_t lines, int32_t length) {
        if (lines == 0 || length == 0) {
            return;
        }
        Array merged = first;
        int64_t stride = npy_stored_type(first).size;
        View view(values() + first_line * line * record_size, int(stride));
        for (int d = 0; d < first.rank; d++) {
            view.add_axis(first.extent[d], stride);
            stride *= first.extent[d];
            const int32_t count = d == along ? length : d == across ? lines : 1;
            view.add_axis(count, int64_t(record_size) * (d == along ? 1 : line));
            merged.extent[d] *= count;
            merged.min[d] += d == across ? first_line * first.extent[d] : 0;
        }
        series.frame->append_record(series.stage, *series.count, merged, view);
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
        bool is_taken = true;
        with_lock(batch.lock, [&] {
            if (!batch.can_take(series, array)) {
                batch.flush();
                Spool *spool = series.frame->stream->spool();
                is_taken =
                    batch.begin(series, array, size_t(size), spool != nullptr ? &spool->batches[index] : nullptr);
                __atomic_store_n(&keys[index], series.key(), __ATOMIC_RELAXED);
            }
            if (is_taken) {
                batch.add(elements);
            }
        });
        return is_taken;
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

    void forget_parent() {
        for (uint32_t index = 0; index < batch_count; index++) {
            batches[index].lock = keys[index] = 0;
            batches[index].records = batches[index].line = 0;
            batches[index].spooled = nullptr;
        }
    }

private:
    static constexpr uint32_t batch_count = sizeof Spool::batches / sizeof(hldump::run::SpooledBatch);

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
    void forget_parent() {
    }
};

#endif

Merger merger = {};

} // namespace
