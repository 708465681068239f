// A tensor as JSON, with one innermost list a line. Every number reads back as itself.
#include <cmath>

#include "core/error.h"
#include "core/text.h"
#include "writer/formats.h"

namespace hldump::tool {
namespace {

std::string json_element(Scalar value) {
    if (value.type == Type::boolean) {
        return value.bits != 0 ? "true" : "false";
    }
    const double real = value.to_double();
    if (!std::isfinite(real)) {
        return std::isnan(real) ? "\"NaN\"" : real < 0 ? "\"-Infinity\"" : "\"Infinity\"";
    }
    // Read as an integer, -0 would lose its sign.
    const std::string text = value.text();
    return is_float(value.type) && text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

void append_json_values(const Array &array, const uint8_t *start, size_t rank, std::string &out) {
    if (rank == 0) {
        out += json_element(Scalar::at(array.type, start));
        return;
    }
    const std::string separator = rank == 1 ? ", " : ",\n" + std::string(array.box.size() - rank + 3, ' ');
    out += '[';
    for (int64_t i = 0; i < array.box[rank - 1].extent; i++) {
        out += i == 0 ? "" : separator;
        append_json_values(array, start + i * array.strides[rank - 1], rank - 1, out);
    }
    out += ']';
}

} // namespace

void write_json(const std::string &path, const Tensor &tensor) {
    constexpr uint64_t max_values = uint64_t{1} << 24;
    uint64_t places = 1;
    for (const Span &span : tensor.box) {
        places *= std::max<int64_t>(span.extent, 1);
    }
    if (places > max_values) {
        fail("JSON is for small tensors, of up to {}, and this is {}; use .npy or .h5", counted(max_values, "value"),
             box_text(tensor.box));
    }
    const Coord extents = extents_of(tensor.box);
    std::string text = fmt::format("{{\"type\": \"{}\", \"shape\": [{}], \"halide_min\": [{}],{}\n \"values\":\n  ",
                                   name_of(tensor.type), fmt::join(extents.rbegin(), extents.rend(), ", "),
                                   fmt::join(mins_of(tensor.box), ", "), tensor.complex ? " \"complex\": true," : "");
    const Array array = tensor.load();
    append_json_values(array, array.data, array.box.size(), text);
    OutputFile file(path);
    file.append(text += "}\n");
    file.commit();
}

} // namespace hldump::tool
