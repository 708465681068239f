#include "analysis/align.h"

#include <algorithm>
#include <numeric>

namespace hldump::tool {
namespace {

void set_box(Values &values, const Box &box) {
    for (Array *array : {&values.array, values.mask ? &*values.mask : nullptr}) {
        if (array != nullptr) {
            array->box = box;
            array->strides.resize(box.size());
        }
    }
}

// New dimensions lie where `other` has them, if it has just one place there.
void raise_rank(Values &values, size_t rank, const Box &other) {
    Box box = values.array.box;
    for (size_t d = box.size(); d < rank; d++) {
        box.push_back(d < other.size() && other[d].extent == 1 ? other[d] : Span{0, 1});
    }
    set_box(values, box);
}

Box box_at(const Coord &coord) {
    Box box;
    for (const int64_t at : coord) {
        box.push_back({at, 1});
    }
    return box;
}

// Looks at a spread of places first, since nearly every order is wrong nearly everywhere.
bool has_same_values(const Values &a, Values b, const Tolerances &tolerances) {
    set_box(b, a.array.box);
    const uint64_t count = count_of(a.array.box);
    for (uint64_t i = 1; i <= 64 && count != 0; i++) {
        const Box place = box_at(coord_at(a.array.box, i * 0x9e3779b97f4a7c15 % count));
        if (compare({a.array.cropped(place), a.mask, 1}, b, tolerances).differing != 0) {
            return false;
        }
    }
    return compare(a, b, tolerances).differing == 0;
}

} // namespace

Aligned load_aligned(StagePair pair, const AxisOrder &order) {
    Aligned aligned{load(*pair.a), load(*pair.b)};
    Values &a = aligned.a, &b = aligned.b;
    const size_t rank = std::max(a.array.box.size(), b.array.box.size());
    raise_rank(a, rank, b.array.box);
    raise_rank(b, rank, a.array.box);
    aligned.permuted = !order.empty() && order.size() == rank;
    if (aligned.permuted) {
        b = b.permuted(order);
    }
    if (pair.a->has_mins != pair.b->has_mins && extents_of(a.array.box) == extents_of(b.array.box)) {
        aligned.borrowed_mins = a.array.box != b.array.box;
        set_box(pair.a->has_mins ? b : a, (pair.a->has_mins ? a : b).array.box);
    }
    return aligned;
}

AxisOrder guess_axis_order(const Values &a, const Values &b, const Tolerances &tolerances) {
    constexpr size_t max_searched_rank = 5;
    const Coord extents = extents_of(a.array.box);
    const Coord extents_b = extents_of(b.array.box);
    if (extents.size() > max_searched_rank || !std::is_permutation(extents.begin(), extents.end(), extents_b.begin())) {
        return {};
    }
    AxisOrder order(extents.size());
    std::iota(order.begin(), order.end(), 0);
    AxisOrder by_extents;
    while (std::next_permutation(order.begin(), order.end())) {
        const Values candidate = b.permuted(order);
        if (extents_of(candidate.array.box) != extents) {
            continue;
        }
        if (has_same_values(a, candidate, tolerances)) {
            return order;
        }
        by_extents = by_extents.empty() && extents != extents_b ? order : by_extents;
    }
    return by_extents;
}

} // namespace hldump::tool
