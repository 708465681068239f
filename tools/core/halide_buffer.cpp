#include "core/halide_buffer.h"

#include <algorithm>

#include "core/cast.h"
#include "core/error.h"

namespace hldump::tool {

halide_type_t to_halide_type(Type type) {
    const halide_type_code_t code = type == Type::bf16                      ? halide_type_bfloat
                                    : is_float(type)                        ? halide_type_float
                                    : kind_of(type) == Kind::signed_integer ? halide_type_int
                                                                            : halide_type_uint;
    return {code, static_cast<uint8_t>(type == Type::boolean ? 1 : 8 * size_of(type))};
}

std::optional<Type> from_halide_type(halide_type_t type) {
    for (const Type candidate : all_types) {
        if (to_halide_type(candidate).code == type.code && to_halide_type(candidate).bits == type.bits) {
            return candidate;
        }
    }
    return std::nullopt;
}

std::vector<halide_dimension_t> halide_shape(const Array &array) {
    std::vector<halide_dimension_t> shape;
    for (size_t d = 0; d < array.box.size(); d++) {
        const Span span = array.box[d];
        const int64_t stride = array.strides[d] / static_cast<int64_t>(size_of(array.type));
        if (span.extent > INT32_MAX || span.end() - 1 > INT32_MAX ||
            (span.extent > 1 && std::abs(stride) > INT32_MAX)) {
            fail("an array of {} does not fit a Halide buffer, whose extents and strides have 32 bits",
                 box_text(array.box));
        }
        shape.emplace_back(span.min, span.extent, std::clamp<int64_t>(stride, INT32_MIN, INT32_MAX));
    }
    return shape;
}

Array view_of(const halide_buffer_t &buffer) {
    const std::optional<Type> type = from_halide_type(buffer.type);
    if (!type) {
        fail("the buffer's type is not a number");
    }
    Array array{*type, {}, {}, buffer.host, nullptr};
    for (int d = 0; d < buffer.dimensions; d++) {
        array.box.push_back({buffer.dim[d].min, buffer.dim[d].extent});
        array.strides.push_back(buffer.dim[d].stride * static_cast<int64_t>(size_of(*type)));
    }
    if (buffer.device_dirty()) {
        fail("the buffer's values are on its device; call copy_to_host() first");
    }
    if (buffer.host == nullptr && count_of(array.box) != 0) {
        fail("the buffer has no data");
    }
    return array;
}

HalideView::HalideView(Array array) : array_(std::move(array)) {
    array_ = cast(array_, widened_for_halide(array_.type));
    if (reinterpret_cast<uintptr_t>(array_.data) % size_of(array_.type) != 0) {
        array_ = dense_copy(array_).array;
    }
    shape_ = halide_shape(array_);
    buffer_.host = const_cast<uint8_t *>(array_.data);
    buffer_.type = to_halide_type(array_.type);
    buffer_.dimensions = static_cast<int32_t>(shape_.size());
    buffer_.dim = shape_.data();
}

} // namespace hldump::tool
