// Dumps every order and direction of some shapes, and compares each with the naive walk. It needs no
// test framework, so any cross compiler builds it. Prints how many layouts were right.

#include <cstdio>
#include <numeric>

#include "../../support/test_buffer.h"
#include "hldump.h"

namespace {

bool dumps_right(halide_type_t type, const test::Dims &dims, bool guard_start) {
    test::TestBuffer buffer(type, dims, 1, guard_start);
    std::string bytes;
    const auto append = [](void *context, const void *data, size_t size) {
        static_cast<std::string *>(context)->append(static_cast<const char *>(data), size);
        return int64_t(size);
    };
    const hldump_sink sink = {&bytes, append, nullptr, nullptr};
    return hldump_write_to_sink(&sink, "x.tmp", buffer, nullptr).code == HLDUMP_OK &&
           bytes.substr(20) == buffer.elements(true);
}

// Dimension order[0] is innermost in memory. Dimension `flipped`, if there is one, runs backwards.
test::Dims stored_as(const std::vector<int> &extents, const std::vector<int> &order, int flipped) {
    test::Dims dims(extents.size());
    int stride = 1;
    for (const int d : order) {
        dims[d] = {0, extents[d], d == flipped ? -stride : stride};
        stride *= extents[d];
    }
    return dims;
}

} // namespace

int main() {
    const std::vector<std::vector<int>> shapes = {{67, 2}, {2, 67}, {67, 3},  {3, 67},    {67, 4},
                                                  {4, 67}, {67, 8}, {70, 35}, {33, 7, 3}, {18, 3, 17}};
    int right = 0;
    for (const halide_type_t type : {test::u8, test::u16, test::f16, test::bf16, test::f32, test::f64}) {
        for (const std::vector<int> &extents : shapes) {
            std::vector<int> order(extents.size());
            std::iota(order.begin(), order.end(), 0);
            do {
                for (int flipped = -1; flipped < int(extents.size()); flipped++) {
                    const test::Dims dims = stored_as(extents, order, flipped);
                    if (!dumps_right(type, dims, false) || !dumps_right(type, dims, true)) {
                        std::fprintf(stderr, "wrong: %d bits, extents %d and %d, strides %d and %d\n", type.bits,
                                     dims[0].extent, dims[1].extent, dims[0].stride, dims[1].stride);
                        return 1;
                    }
                    right++;
                }
            } while (std::next_permutation(order.begin(), order.end()));
        }
    }
    std::printf("%d\n", right);
}
