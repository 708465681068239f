// safetensors: the 64-bit length of a JSON header, which gives each tensor's type, row-major shape
// and place in the bytes that follow.
#include "reader/format/safetensors.h"

#include <algorithm>

#include "core/text.h"
#include "reader/format/formats.h"
#include "reader/format/json_fields.h"

namespace hldump::tool {
namespace {

Stage safetensors_stage(const std::string &name, const Json &entry, const Bytes &payload) {
    const std::string dtype = string_field(entry, "dtype");
    const std::optional<Coord> shape = integers_field(entry, "shape");
    const std::optional<Coord> offsets = integers_field(entry, "data_offsets");
    if (!shape || !offsets || offsets->size() != 2 || offsets->front() < 0 || offsets->back() < offsets->front()) {
        fail("it needs a \"shape\" and two rising \"data_offsets\"");
    }
    const Bytes bytes = payload.slice(offsets->front(), offsets->back() - offsets->front(), "the tensor");
    const bool complex = dtype == "C64";
    std::optional<Type> type = complex ? std::optional(Type::f32) : std::nullopt;
    for (const Type candidate : all_types) {
        type = dtype == safetensors_dtype(candidate) ? candidate : type;
    }
    for (const Type candidate : {Type::f8_e4m3, Type::f8_e5m2}) {
        type = dtype == safetensors_dtype(candidate) ? candidate : type;
    }
    if (!type) {
        return absent_stage(name, fmt::format("its type, {}, is not read; save it as a wider one", dtype));
    }
    Coord extents(shape->rbegin(), shape->rend());
    if (complex) {
        extents.insert(extents.begin(), 2);
    }
    const Box box = box_with_extents(extents);
    if (count_of(box) * size_of(*type) != bytes.size) {
        fail("damaged: its offsets span {} bytes, but its shape takes {}", bytes.size, count_of(box) * size_of(*type));
    }
    Stage stage = single_record_stage(name, bytes.array(0, *type, box));
    stage.complex = complex;
    return stage;
}

// The tensors must fill the payload, or else the header has lost one.
void note_unclaimed_bytes(const Json &header, const Bytes &payload, uint64_t start, Found &found) {
    std::vector<Coord> spans = {Coord(2, static_cast<int64_t>(payload.size))};
    for (const Stage &stage : found.stages) {
        if (stage.absence_kind == Absence::damaged) {
            return;
        }
        spans.push_back(*integers_field(header[stage.name], "data_offsets"));
    }
    std::sort(spans.begin(), spans.end());
    int64_t claimed = 0;
    for (const Coord &span : spans) {
        if (span[0] > claimed) {
            found.gaps.push_back({GapKind::unread,
                                  fmt::format("{} from offset {} went unread", counted(span[0] - claimed, "byte"),
                                              grouped(start + claimed)),
                                  "the header gives them to no tensor"});
        }
        claimed = std::max(claimed, span[1]);
    }
}

} // namespace

std::string safetensors_dtype(Type type) {
    if (type == Type::boolean) {
        return "BOOL";
    }
    if (type != widened_for_halide(type)) {
        return type == Type::f8_e4m3 ? "F8_E4M3" : "F8_E5M2";
    }
    const char *letters = type == Type::bf16                      ? "BF"
                          : is_float(type)                        ? "F"
                          : kind_of(type) == Kind::signed_integer ? "I"
                                                                  : "U";
    return fmt::format("{}{}", letters, 8 * size_of(type));
}

void read_safetensors(const File &file, Found &found) {
    const Bytes text = file.bytes.slice(8, file.bytes.number(0, 8), "the safetensors header");
    const Bytes payload = file.bytes.slice(8 + text.size, file.bytes.size - 8 - text.size, "the payload");
    const Json header = parse_json(text.text());
    const bool has_metadata = header.contains("__metadata__") && !header["__metadata__"].is_null();
    const Json metadata = has_metadata ? child_field(header, "__metadata__", Json::value_t::object) : Json::object();
    for (const auto &item : header.items()) {
        if (item.key() == "__metadata__") {
            continue;
        }
        found.add(item.key(), [&] {
            Stage stage = safetensors_stage(item.key(), item.value(), payload);
            const std::string key = header.size() == 2 && metadata.contains(safetensors_min_key)
                                        ? safetensors_min_key
                                        : fmt::format("{}:{}", safetensors_min_key, item.key());
            if (const std::string mins = string_field(metadata, key.c_str()); !mins.empty() && stage.has_values()) {
                set_mins(stage, *integers_field(Json::object({{key, parse_json(mins)}}), key.c_str()));
            }
            return stage;
        });
    }
    note_unclaimed_bytes(header, payload, 8 + text.size, found);
}

} // namespace hldump::tool
