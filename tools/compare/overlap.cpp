#include "compare/overlap.h"

#include <algorithm>
#include <cmath>

#include "core/progress.h"

namespace hldump::tool {
namespace {

// The median magnitude of a sample, so that a few wild values do not excuse the rest.
double typical_magnitude(const Values &values) {
    constexpr uint64_t samples = 256;
    const uint64_t count = count_of(values.array.box);
    std::vector<double> magnitudes;
    for (uint64_t i = 0; i < std::min(samples, count); i++) {
        const Coord coord = coord_at(values.array.box, count <= samples ? i : i * 0x9e3779b97f4a7c15 % count);
        if (const double value = values.has(coord) ? values.array.at(coord).to_double() : NAN; std::isfinite(value)) {
            magnitudes.push_back(std::abs(value));
        }
    }
    std::sort(magnitudes.begin(), magnitudes.end());
    return magnitudes.empty() ? 0 : magnitudes[(magnitudes.size() - 1) / 2];
}

} // namespace

Tolerances with_rounding(Tolerances tolerances, const Values &values) {
    const Type type = values.array.type;
    if (!is_float(type)) {
        return tolerances;
    }
    const uint64_t steps = size_of(type) == 2 ? 2 : 16;
    const double epsilon = Scalar{type, round_to_float(type, 1).bits + 1}.to_double() - 1;
    tolerances.ulp = std::max(tolerances.ulp, steps);
    // A sum that cancels keeps the error of its terms, however small it is itself.
    tolerances.atol = std::max(tolerances.atol, static_cast<double>(steps) / 2 * epsilon * typical_magnitude(values));
    return tolerances;
}

// The stitched values are the last record's, so each earlier record is compared with those.
void find_disagreements(const Stage &stage, const Piece &piece, const Values &stitched, const Tolerances &tolerances,
                        Disagreements &found) {
    const std::vector<size_t> &records = piece.records;
    if (records.size() < 2 || stage.recorded == stitched.computed) {
        return;
    }
    const Tolerances allowed = with_rounding(tolerances, stitched);
    const Values last = Values::whole(stitched.array);
    std::optional<Disagreement> &first = found.first;
    bool is_here = false;
    for (size_t i = 0; i + 1 < records.size(); i++) {
        report_progress("comparing records", i, records.size());
        const Comparison comparison = compare(Values::whole(stage.record(records[i])), last, allowed);
        found.count += comparison.differing;
        if (comparison.first && (!first || precedes(comparison.first->coord, first->values.coord))) {
            first = {*comparison.first, records[i], 0};
            is_here = true;
        }
    }
    if (is_here) {
        first->record_b = *std::find_if(records.rbegin(), records.rend(), [&](size_t record) {
            return contains(stage.record(record).box, first->values.coord);
        });
    }
}

} // namespace hldump::tool
