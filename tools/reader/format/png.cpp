// PNG, through libpng. Palettes are expanded; no scaling, gamma or colour conversion is applied.
#include <utility>

#include <png.h>

#include "core/error.h"
#include "reader/format/formats.h"

namespace hldump::tool {
namespace {

class PngDecoder {
public:
    explicit PngDecoder(Bytes bytes) : bytes_(std::move(bytes)) {
        const auto on_error = [](png_structp, png_const_charp message) { fail("damaged PNG: {}", message); };
        png_ = png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, on_error, [](png_structp, png_const_charp) {});
        info_ = png_create_info_struct(png_);
        if (info_ == nullptr) {
            throw std::bad_alloc();
        }
    }
    PngDecoder(const PngDecoder &) = delete;
    PngDecoder &operator=(const PngDecoder &) = delete;
    ~PngDecoder() {
        png_destroy_read_struct(&png_, &info_, nullptr);
    }

    // The extents as stored: channels, width, height.
    Coord read_header() {
        png_set_read_fn(png_, this, [](png_structp png, png_bytep out, size_t size) {
            auto *self = static_cast<PngDecoder *>(png_get_io_ptr(png));
            std::memcpy(out, self->bytes_.slice(self->offset_, size, "a PNG chunk").data, size);
            self->offset_ += size;
        });
        png_set_user_limits(png_, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
        png_read_info(png_, info_);
        const uint32_t height = png_get_image_height(png_, info_);
        require_plausible(checked_product(png_get_rowbytes(png_, info_), height), bytes_.size, max_deflate_ratio);
        if (png_get_color_type(png_, info_) == PNG_COLOR_TYPE_PALETTE) {
            png_set_palette_to_rgb(png_);
        } else {
            bits_ = png_get_bit_depth(png_, info_);
            has_colour_key_ = png_get_valid(png_, info_, PNG_INFO_tRNS) != 0;
            png_set_packing(png_);
        }
        png_set_swap(png_);
        passes_ = png_set_interlace_handling(png_);
        png_read_update_info(png_, info_);
        return {png_get_channels(png_, info_), png_get_image_width(png_, info_), height};
    }

    Type type() const {
        return bits_ == 1 ? Type::boolean : bits_ == 16 ? Type::u16 : Type::u8;
    }

    void note_what_is_not_applied(Found &found) const {
        if (bits_ == 2 || bits_ == 4) {
            found.read_as_stored(fmt::format("viewers scale it, with {} as white", (1 << bits_) - 1));
        }
        if (has_colour_key_) {
            found.read_as_stored("its tRNS chunk makes one colour transparent");
        }
    }

    Array decode() {
        const Coord stored = read_header();
        const NewArray pixels(type(), box_with_extents(stored));
        for (int pass = 0; pass < passes_; pass++) {
            for (int64_t y = 0; y < stored[2]; y++) {
                png_read_row(png_, pixels.data + y * pixels.array.strides[2], nullptr);
            }
        }
        png_read_end(png_, nullptr);
        return pixels.array;
    }

private:
    Bytes bytes_;
    uint64_t offset_ = 0;
    int passes_ = 1, bits_ = 8;
    bool has_colour_key_ = false;
    png_structp png_ = nullptr;
    png_infop info_ = nullptr;
};

// Each chunk is its length, a name, its data and a checksum.
void note_unread_chunks(const Bytes &bytes, Found &found) {
    bool animated = false;
    for (uint64_t offset = 8; offset + 8 <= bytes.size;) {
        const std::string_view name = bytes.text().substr(offset + 4, 4);
        if (name == "fdAT" && !std::exchange(animated, true)) {
            found.gaps.push_back({GapKind::unread, "the later pictures of this animated PNG were not read",
                                  "save each by itself", "animation"});
        }
        const uint64_t size = bytes.number(offset, 4, true);
        if (name == "eXIf") {
            note_exif(bytes.slice(offset + 8, size, "a PNG chunk"), found);
        }
        offset += 12 + size;
        if (name == "IEND") {
            return found.ends_at(bytes, offset, "the picture");
        }
    }
}

} // namespace

void read_png(const File &file, Found &found) {
    PngDecoder header(file.bytes);
    const Coord stored = header.read_header();
    found.stages.push_back(
        image_stage(found.stem, header.type(), stored, [bytes = file.bytes] { return PngDecoder(bytes).decode(); }));
    header.note_what_is_not_applied(found);
    note_unread_chunks(file.bytes, found);
}

} // namespace hldump::tool
