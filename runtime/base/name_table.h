// A few numbers kept by name, in fixed memory. The caller does the locking.
#pragma once

#include "text.h"

namespace {

class NameTable {
public:
    // Counts from 0 for each name. Names that find the table full share one count, which still
    // never repeats for any of them.
    uint64_t next(Text name) {
        uint64_t *value = find(name);
        return value != nullptr ? (*value)++ : shared++;
    }

    // Whether `owner` is the first to ask for `name`.
    bool claim(Text name, Text owner) {
        uint64_t *value = find(name);
        if (value != nullptr && *value == 0) {
            *value = owner.hash();
        }
        return value != nullptr && *value == owner.hash();
    }

    // Whether this is the first time for `name`. A name that finds the table full is always new.
    bool is_new(Text name) {
        uint64_t *value = find(name);
        return value == nullptr || (*value)++ == 0;
    }

    // The name's number, which starts at 0. Null if the table is full.
    uint64_t *find(Text name) {
        const uint64_t key = name.hash();
        for (size_t i = 0; i < size; i++) {
            if (entries[i].key == key) {
                return &entries[i].value;
            }
        }
        if (size == capacity) {
            return nullptr;
        }
        entries[size] = {key, 0};
        return &entries[size++].value;
    }

    void clear() {
        size = 0;
        shared = 0;
    }

private:
    static constexpr size_t capacity = HLDUMP_POOL_SLOTS > 0 ? 1024 : 16;

    struct Entry {
        uint64_t key, value;
    };
    Entry entries[capacity] = {};
    size_t size = 0;
    uint64_t shared = 0;
};

} // namespace
