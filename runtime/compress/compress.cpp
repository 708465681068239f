// hldump::compress: a few compressors in static memory. Level 1 is ISA-L's where that was found.

#include "../base/linkage.h"
#include "../io/lock.h"
#include "deflater.h"

namespace {

constexpr uint32_t deflater_count = 4;
Deflater deflaters[deflater_count];
uint32_t deflater_users[deflater_count];

void begin(hldump_deflater *base, int level, int gzip) {
    Deflater &self = *static_cast<Deflater *>(base);
#ifdef HLDUMP_HAVE_ISAL
    if (level == 1) {
        return begin_isal(self, gzip != 0);
    }
#endif
    begin_zlib(self, level, gzip != 0);
}

void release(hldump_deflater *base) {
    auto *self = static_cast<Deflater *>(base);
    hldump_platform_unlock(&self->lock);
    __atomic_fetch_sub(&deflater_users[self - deflaters], 1, __ATOMIC_RELAXED);
}

} // namespace

// Waiting is safe, since a dump that holds a compressor waits for no other thread.
extern "C" HLDUMP_STRONG hldump_deflater *hldump_acquire_deflater() {
    static ForkWatch watch;
    watch.once_in_child([] {
        for (uint32_t index = 0; index < deflater_count; index++) {
            deflaters[index].lock = deflater_users[index] = 0;
        }
    });
    const auto users = [](uint32_t index) { return __atomic_load_n(&deflater_users[index], __ATOMIC_RELAXED); };
    uint32_t quietest = 0;
    for (uint32_t index = 1; index < deflater_count; index++) {
        quietest = users(index) < users(quietest) ? index : quietest;
    }
    __atomic_fetch_add(&deflater_users[quietest], 1, __ATOMIC_RELAXED);
    Deflater &self = deflaters[quietest];
    hldump_platform_lock(&self.lock);
    self.workspace = self.runtime_memory;
    self.begin = begin;
    self.release = release;
    return &self;
}
