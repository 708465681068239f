// The lock for platforms with no way to sleep. Under a scheduler with strict priorities, replace it.

#include "../base/config.h"
#include "../include/hldump.h"

HLDUMP_PUBLIC void hldump_platform_lock(uint32_t *word) {
    while (__atomic_exchange_n(word, 1, __ATOMIC_ACQUIRE) != 0) {
    }
}

HLDUMP_PUBLIC void hldump_platform_unlock(uint32_t *word) {
    __atomic_store_n(word, 0, __ATOMIC_RELEASE);
}
