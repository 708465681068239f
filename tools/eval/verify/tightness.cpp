#include "eval/verify/tightness.h"

#include "eval/plan/bounds.h"

namespace hldump::tool::eval {

double typical_magnitude(const Piece &piece) {
    constexpr uint64_t samples = 255;
    const Array &array = piece.values.array;
    const uint64_t count = count_of(array.box);
    std::vector<double> magnitudes = {0};
    for (uint64_t i = 0; i < std::min(count, samples); i++) {
        const Coord coord = coord_at(array.box, count <= samples ? i : (i * 0x9e3779b97f4a7c15 >> 8) % count);
        const double magnitude = std::abs(array.at(coord).to_double());
        if (piece.values.has(coord) && std::isfinite(magnitude) && magnitude != 0) {
            magnitudes.push_back(magnitude);
        }
    }
    std::sort(magnitudes.begin(), magnitudes.end());
    // Where the picture is flat, a gradient is rounding noise in place of 0. What is smaller still cannot be
    // the noise of such large values, so those may be the wild ones.
    const double large = magnitudes[(magnitudes.size() - 1) * 49 / 50];
    magnitudes.erase(std::lower_bound(magnitudes.begin(), magnitudes.end(), large * 0x1p-32),
                     std::lower_bound(magnitudes.begin(), magnitudes.end(), large * 0x1p-18));
    return magnitudes[magnitudes.size() / 2];
}

Tightness::Tightness(const Run &run, Element element, const Piece &piece, bool has_estimates)
    : type(run.func(element.func).types[element.index]), typical(typical_magnitude(piece.whole())),
      of_itself(std::max(error_beside_terms(type, 1, 1), has_estimates ? 0x1p-9 : 0)),
      of_typical(std::max(of_itself, 0x1p-13)), run_(run), source_(*run.recorded(element.func, element.index)) {
}

double Tightness::allowed(const Cell &expected) const {
    const double size = std::abs(middle_of(type, expected));
    const double usual = std::max(of_typical * typical, of_itself * size);
    const double terms = is_real(type) ? size + expected.extra.real : size;
    if (!(error_beside_terms(type, size, terms) > usual)) {
        return usual;
    }
    // Where large terms cancel, as on the edges that a corner detector rejects, the stage's peak sets the limit.
    const Range range = range_of(run_, source_);
    const double peak = std::max(-range.low, range.high);
    constexpr double loosest = 0x1p-6;
    return std::max(usual, std::min({error_beside_terms(type, size, terms), error_beside_terms(type, peak, peak),
                                     loosest * typical}));
}

double Tightness::share_of(const Cell &expected, double error) const {
    return error == 0 ? 0 : error / std::max(typical, std::abs(middle_of(type, expected)));
}

double middle_of(Type type, const Cell &cell) {
    return is_real(type) ? cell.value.real : static_cast<double>(integer_range(type, cell).low);
}

} // namespace hldump::tool::eval
