#include "viewer/pixels/picture.h"

#include <algorithm>
#include <cmath>

#include <png.h>

#include "core/blocks.h"
#include "core/error.h"
#include "core/parallel.h"
#include "core/text.h"
#include "viewer/pixels/axes.h"
#include "writer/output.h"

namespace hldump::tool {
namespace {

// `box` and the result are in picture order.
Box choose_slice(Box box, const Axes &axes, const PictureOptions &options, std::string &note) {
    if (options.slice.size() > box.size() - 2) {
        fail("--slice gives {}, but there {} beyond the two that are drawn",
             counted(options.slice.size(), "coordinate"),
             box.size() == 3 ? "is 1 dimension" : fmt::format("are {} dimensions", box.size() - 2));
    }
    for (size_t axis = 2; axis < box.size(); axis++) {
        const Span whole = box[axis];
        const size_t dimension = axes.order()[axis];
        const std::optional<int64_t> given = axis - 2 < options.slice.size() ? options.slice[axis - 2] : std::nullopt;
        if (given && (*given < whole.min || *given >= whole.end())) {
            fail("--slice {} is outside dimension {}, which runs from {} to {}", *given, dimension, whole.min,
                 whole.end() - 1);
        }
        box[axis] = {given.value_or(whole.min), !given && axis == 2 && axes.has_colour() ? 3 : 1};
        if (!given && box[axis].extent < whole.extent) {
            note += fmt::format("{}{} of {} in dimension {}", note.empty() ? "drew the first " : ", and the first ",
                                box[axis].extent, whole.extent, dimension);
        }
    }
    note += note.empty() ? "" : "; --slice picks others";
    return box;
}

class Painter {
public:
    Painter(const Values &plane, Range range, bool diverging)
        : plane_(plane), range_(range), diverging_(diverging), width_(plane.array.box[0].extent),
          channels_(plane.array.box.size() > 2 ? plane.array.box[2].extent : 1) {
    }

    void paint_row(int64_t y, Colour *pixels) const {
        const Array &array = plane_.array;
        const size_t size = size_of(array.type);
        std::vector<uint8_t> elements(width_ * size), computed(width_ * channels_, 1);
        std::vector<double> reals(width_ * channels_);
        Coord at = mins_of(array.box);
        at[1] += y;
        for (size_t c = 0; c < channels_; c++) {
            if (c != 0) {
                at[2]++;
            }
            copy_elements(elements.data(), size, array.address(at), array.strides[0], width_, size);
            widen(array.type, elements.data(), width_, &reals[c * width_]);
            if (plane_.mask) {
                copy_elements(&computed[c * width_], 1, plane_.mask->address(at), plane_.mask->strides[0], width_, 1);
            }
        }
        for (size_t x = 0; x < width_; x++) {
            pixels[x] = colour_of(&reals[x], &computed[x]);
        }
    }

private:
    // A pixel's channels lie a row apart.
    Colour colour_of(const double *value, const uint8_t *computed) const {
        const Colour *special = nullptr;
        for (size_t i = 0; i < channels_ * width_; i += width_) {
            if (computed[i] == 0) {
                special = special == nullptr ? &not_computed_colour : special;
            } else if (std::isnan(value[i])) {
                return nan_colour;
            } else if (std::isinf(value[i])) {
                special = value[i] > 0 ? &plus_infinity_colour : &minus_infinity_colour;
            }
        }
        if (special != nullptr) {
            return *special;
        }
        Colour colour{};
        const double strength = !diverging_ ? 0 : std::min(*value / (*value < 0 ? range_.low : range_.high), 1.0);
        for (size_t c = 0; c < 3; c++) {
            const double level = diverging_ ? strength * (*value < 0 ? negative_colour : positive_colour)[c]
                                            : 255 * share(value[channels_ == 1 ? 0 : c * width_]);
            colour[c] = static_cast<uint8_t>(std::lround(level));
        }
        return colour;
    }

    double share(double value) const {
        // Halves keep the widest ranges from overflowing.
        const double scale = std::isinf(range_.high - range_.low) ? 0.5 : 1;
        return std::clamp((value * scale - range_.low * scale) / (range_.high * scale - range_.low * scale), 0.0, 1.0);
    }

    const Values &plane_;
    Range range_;
    bool diverging_;
    size_t width_, channels_;
};

std::string encode_png(std::vector<Colour> &pixels, int64_t width, int64_t height) {
    png_image image{};
    image.version = PNG_IMAGE_VERSION;
    image.width = width;
    image.height = height;
    image.format = PNG_FORMAT_RGB;
    auto *bytes = reinterpret_cast<uint8_t *>(pixels.data());
    if (std::all_of(pixels.begin(), pixels.end(), [](const Colour &c) { return c[0] == c[1] && c[1] == c[2]; })) {
        image.format = PNG_FORMAT_GRAY;
        for (size_t i = 0; i < pixels.size(); i++) {
            bytes[i] = bytes[3 * i];
        }
    }
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
    std::string file(size, 0);
    if (png_image_write_to_memory(&image, file.data(), &size, 0, bytes, 0, nullptr) == 0) {
        fail("libpng: {}", image.message);
    }
    file.resize(size);
    return file;
}

} // namespace

Range parse_range(const std::string &text) {
    char *middle = nullptr, *end = nullptr;
    const double low = std::strtod(text.c_str(), &middle);
    const double high = *middle == ',' ? std::strtod(middle + 1, &end) : 0;
    if (middle == text.c_str() || end == nullptr || end == middle + 1 || *end != 0 || !std::isfinite(low) ||
        !std::isfinite(high) || low >= high) {
        fail("'{}' is not two finite numbers, the lower first, such as 0,1", text);
    }
    return {low, high};
}

std::vector<std::optional<int64_t>> parse_slice(const std::string &text) {
    std::vector<std::optional<int64_t>> slice;
    for (const std::string_view part : split(text, ',')) {
        slice.push_back(parse_integer(trimmed(part)));
        if (!slice.back() && trimmed(part) != ":") {
            fail("'{}' is not a list of whole numbers or colons between commas", text);
        }
    }
    return slice;
}

Picture write_picture(const std::string &path, const Values &values, const PictureOptions &options) {
    constexpr int64_t max_side = 1000000, max_pixels = int64_t{1} << 30;
    if (count_of(values.array.box) == 0) {
        fail("an empty array has no picture");
    }
    const Axes axes(values.array.box);
    Values plane = axes.arrange(values);
    Picture picture{};
    const Box box = choose_slice(plane.array.box, axes, options, picture.note);
    const int64_t width = box[0].extent, height = box[1].extent;
    if (width > max_side || height > max_side || width * height > max_pixels) {
        fail("{}x{} is too large for libpng; hldump view shows it", width, height);
    }
    plane.array = plane.array.cropped(box);
    if (plane.mask) {
        plane.mask = plane.mask->cropped(box);
    }
    const bool in_colour = box.size() > 2 && box[2].extent == 3;
    picture.range = options.range ? *options.range : automatic_range(compute_stats(plane, 0), in_colour);
    const bool diverging = !in_colour && picture.range.low < 0 && picture.range.high > 0;
    picture.map = in_colour ? "colour" : diverging ? "diverging" : "grey";
    picture.region = moved_to(box_with_extents(axes.restore(extents_of(box))), axes.restore(mins_of(box)));

    std::vector<Colour> pixels(width * height);
    const Painter painter(plane, picture.range, diverging);
    parallel_for("drawing", height, [&](size_t y) { painter.paint_row(y, &pixels[y * width]); });
    OutputFile file(path);
    file.append(encode_png(pixels, width, height));
    file.commit();
    return picture;
}

} // namespace hldump::tool
