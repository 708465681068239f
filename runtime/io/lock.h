// The platform's lock. A scope guard would pull in the C++ unwinder, so this takes a function.
#pragma once

#include "../include/hldump.h"

namespace {

template<typename Work>
void with_lock(uint32_t &lock, Work work) {
    hldump_platform_lock(&lock);
    work();
    hldump_platform_unlock(&lock);
}

} // namespace
