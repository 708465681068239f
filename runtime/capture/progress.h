// How near the process has come to recording something, so that one that never does can say why.
#pragma once

#include "../base/config.h"

namespace {

enum class Progress : uint32_t {
    NoCall,
    FrameLeftOut,
    CallBegun,
    StagesLeftOut,
    Settled, // something was recorded, or a message has said why not
};

uint32_t furthest_progress;

inline Progress progress() {
    return Progress(__atomic_load_n(&furthest_progress, __ATOMIC_RELAXED));
}

inline void note_progress(Progress reached) {
    auto seen = uint32_t(progress());
    while (seen < uint32_t(reached) && !__atomic_compare_exchange_n(&furthest_progress, &seen, uint32_t(reached), false,
                                                                    __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
}

} // namespace
