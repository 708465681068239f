// Lets long work say how far it is. Nothing listens unless the program asks to.
#pragma once

#include <cstdint>
#include <string_view>

namespace hldump::tool {

using ProgressListener = void (*)(std::string_view task, uint64_t done, uint64_t total);

// It hears only of work that the thread which set it asks for.
inline thread_local ProgressListener progress_listener = nullptr;

inline void report_progress(std::string_view task, uint64_t done, uint64_t total) {
    if (progress_listener != nullptr) {
        progress_listener(task, done, total);
    }
}

} // namespace hldump::tool
