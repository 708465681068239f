// Working memory: the caller's, or a slot of a static pool, or a little of the stack.
#pragma once

#include "../base/arithmetic.h"

namespace {

struct Scratch {
    uint8_t *data = nullptr;
    size_t size = 0;

    // Removes and returns the first `count` bytes.
    Scratch take(size_t count) {
        data += count;
        size -= count;
        return {data - count, count};
    }
    Scratch aligned(size_t alignment) const {
        Scratch rest = *this;
        rest.take(smaller(size, size_t(0 - uintptr_t(data)) % alignment));
        return rest;
    }
};

#if HLDUMP_POOL_SLOTS > 0

static_assert(HLDUMP_POOL_SLOT_BYTES >= stack_scratch_bytes && HLDUMP_POOL_SLOT_BYTES % 64 == 0);

// Pages that are never touched cost nothing, and the lowest free slot is always the one taken.
alignas(64) uint8_t pool_memory[HLDUMP_POOL_SLOTS][HLDUMP_POOL_SLOT_BYTES];
uint32_t pool_slot_taken[HLDUMP_POOL_SLOTS];

// Calls use(scratch) and returns true, unless no slot is free.
template<typename Use>
bool with_pool_slot(Use use) {
    for (int slot = 0; slot < HLDUMP_POOL_SLOTS; slot++) {
        if (__atomic_exchange_n(&pool_slot_taken[slot], 1, __ATOMIC_ACQUIRE) == 0) {
            use(Scratch{pool_memory[slot], HLDUMP_POOL_SLOT_BYTES});
            __atomic_store_n(&pool_slot_taken[slot], 0, __ATOMIC_RELEASE);
            return true;
        }
    }
    return false;
}

#else

template<typename Use>
bool with_pool_slot(Use /*use*/) {
    return false;
}

#endif

template<typename Use>
HLDUMP_NOINLINE void with_stack_scratch(Use &use) {
    alignas(64) uint8_t memory[stack_scratch_bytes];
    use(Scratch{memory, sizeof memory});
}

// Calls use(scratch) with at least 192 aligned bytes. An offer that is too small is passed over.
template<typename Use>
void with_scratch(Scratch offered, Use use) {
    if (offered.size >= 256) {
        use(offered.aligned(64));
    } else if (offered.size > 0 || !with_pool_slot(use)) {
        with_stack_scratch(use);
    }
}

} // namespace
