// Walks one array's computed values in pieces long enough to hide a kernel's fixed costs.
#pragma once

#include <algorithm>

#include "core/blocks.h"

namespace hldump::tool {

// Short enough that the kernels' lanes cannot overflow.
constexpr size_t longest_span = 4096;

// Calls visit(elements, count) for dense runs among the box's indices [begin, end).
template<typename Visit>
void for_each_span(const Values &values, uint64_t begin, uint64_t end, const Visit &visit) {
    const size_t size = size_of(values.array.type);
    const Rows rows(values.array.box, {&values.array});
    if (values.mask || rows.step(0) != static_cast<int64_t>(size)) {
        return for_each_block(values.array.box, values, nullptr, begin, end, [&](const Block &block) {
            visit(block.a, block.count);
            return true;
        });
    }
    rows.for_each(begin, end, [&](const Row &row) {
        for (uint64_t offset = 0; offset < row.count; offset += longest_span) {
            visit(row.start[0] + offset * size, std::min<uint64_t>(longest_span, row.count - offset));
        }
        return true;
    });
}

} // namespace hldump::tool
