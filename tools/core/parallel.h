// Spreads work over the cores in pieces of a fixed size, so that results do not depend on how many
// cores there are.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

namespace hldump::tool {

// Runs work(i) for each i below `count`. `work` must not throw. Without a task, no progress is reported.
void parallel_for(std::string_view task, size_t count, const std::function<void(size_t)> &work);

// Gives work(begin, end) for each piece of [0, count), in order.
template<typename Work>
auto map_pieces(std::string_view task, uint64_t count, const Work &work) {
    constexpr uint64_t piece_size = uint64_t{1} << 20;
    std::vector<decltype(work(0, 0))> results((count + piece_size - 1) / piece_size);
    parallel_for(task, results.size(),
                 [&](size_t i) { results[i] = work(i * piece_size, std::min(count, (i + 1) * piece_size)); });
    return results;
}

} // namespace hldump::tool
