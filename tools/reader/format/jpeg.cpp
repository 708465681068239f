// JPEG, through libjpeg, with its default decoding.
#include <cstdio>

#include <jerror.h>
#include <jpeglib.h>

#include "core/error.h"
#include "core/text.h"
#include "reader/format/formats.h"

namespace hldump::tool {
namespace {

class JpegDecoder {
public:
    explicit JpegDecoder(Bytes bytes) : bytes_(std::move(bytes)) {
        jpeg_.err = jpeg_std_error(&errors_);
        errors_.error_exit = refuse;
        errors_.emit_message = [](j_common_ptr jpeg, int level) {
            if (level < 0) {
                static_cast<JpegDecoder *>(jpeg->client_data)->take_warning(jpeg);
            }
        };
        jpeg_create_decompress(&jpeg_);
        jpeg_.client_data = this;
    }
    JpegDecoder(const JpegDecoder &) = delete;
    JpegDecoder &operator=(const JpegDecoder &) = delete;
    ~JpegDecoder() {
        jpeg_destroy_decompress(&jpeg_);
    }

    // The extents as stored: channels, width, height.
    Coord read_header() {
        jpeg_mem_src(&jpeg_, bytes_.data, bytes_.size);
        jpeg_save_markers(&jpeg_, JPEG_APP0 + 1, UINT16_MAX);
        jpeg_read_header(&jpeg_, TRUE);
        has_header_ = true;
        if (jpeg_.num_components != 1 && jpeg_.num_components != 3) {
            fail("this JPEG has {} channels, as CMYK has 4; save it as grey or RGB", jpeg_.num_components);
        }
        // Huffman coding spends at least a bit on each block of 64 pixels. Arithmetic coding may spend far less.
        const uint64_t max_pixels_per_byte = jpeg_.arith_code ? 1 << 20 : 8 * 64;
        require_plausible(uint64_t{jpeg_.image_width} * jpeg_.image_height, bytes_.size, max_pixels_per_byte);
        return {jpeg_.num_components, jpeg_.image_width, jpeg_.image_height};
    }

    void note_header(Found &found) const {
        if (stray_bytes_ != 0) {
            found.warnings.push_back(
                fmt::format("skipping {} between its segments", counted(stray_bytes_, "stray byte")));
        }
        constexpr std::string_view label("Exif\0\0", 6);
        for (jpeg_saved_marker_ptr marker = jpeg_.marker_list; marker != nullptr; marker = marker->next) {
            if (const Bytes data{marker->data, marker->data_length, nullptr}; starts_with(data.text(), label)) {
                note_exif(data.slice(label.size(), data.size - label.size(), "Exif"), found);
            }
        }
    }

    Array decode() {
        const NewArray pixels(Type::u8, box_with_extents(read_header()));
        jpeg_start_decompress(&jpeg_);
        while (jpeg_.output_scanline < jpeg_.output_height) {
            JSAMPROW row = pixels.data + jpeg_.output_scanline * pixels.array.strides[2];
            jpeg_read_scanlines(&jpeg_, &row, 1);
        }
        return pixels.array;
    }

private:
    // libjpeg only warns of missing or broken data, and makes pixels up. Once the pixels have begun, bytes
    // that are left over mean that it lost its place among them.
    void take_warning(j_common_ptr jpeg) {
        if (errors_.msg_code == JWRN_EXTRANEOUS_DATA && !has_header_) {
            stray_bytes_ += errors_.msg_parm.i[0];
        } else if (errors_.msg_code != JWRN_JFIF_MAJOR) {
            refuse(jpeg);
        }
    }

    static void refuse(j_common_ptr jpeg) {
        char message[JMSG_LENGTH_MAX];
        jpeg->err->format_message(jpeg, message);
        fail("cannot decode the JPEG: {}", message);
    }

    Bytes bytes_;
    bool has_header_ = false;
    uint64_t stray_bytes_ = 0;
    jpeg_error_mgr errors_{};
    jpeg_decompress_struct jpeg_{};
};

// A marker is FF and a code. Most start a segment with a length, which may hold a whole thumbnail.
uint64_t jpeg_end(const Bytes &bytes) {
    for (size_t at = 2; (at = bytes.text().find('\xff', at)) < bytes.size - 3;) {
        const uint8_t code = bytes.data[at + 1];
        if (code == JPEG_EOI) {
            return at + 2;
        }
        const bool has_length = code > 1 && code != 0xff && (code < JPEG_RST0 || code > JPEG_EOI);
        at += has_length ? 2 + bytes.number(at + 2, 2, true) : 1;
    }
    return bytes.size;
}

} // namespace

void read_jpeg(const File &file, Found &found) {
    JpegDecoder header(file.bytes);
    found.stages.push_back(image_stage(found.stem, Type::u8, header.read_header(),
                                       [bytes = file.bytes] { return JpegDecoder(bytes).decode(); }));
    header.note_header(found);
    found.ends_at(file.bytes, jpeg_end(file.bytes), "the first picture");
}

} // namespace hldump::tool
