// JPEG, through libjpeg, with its default decoding.
#include <cstdio>

#include <jerror.h>
#include <jpeglib.h>

#include "core/error.h"
#include "reader/format/formats.h"

namespace hldump::tool {
namespace {

class JpegDecoder {
public:
    explicit JpegDecoder(Bytes bytes) : bytes_(std::move(bytes)) {
        jpeg_.err = jpeg_std_error(&errors_);
        errors_.error_exit = refuse;
        // libjpeg only warns of missing or broken data, and makes pixels up.
        errors_.emit_message = [](j_common_ptr jpeg, int level) {
            if (level < 0 && jpeg->err->msg_code != JWRN_JFIF_MAJOR) {
                refuse(jpeg);
            }
        };
        jpeg_create_decompress(&jpeg_);
    }
    JpegDecoder(const JpegDecoder &) = delete;
    JpegDecoder &operator=(const JpegDecoder &) = delete;
    ~JpegDecoder() {
        jpeg_destroy_decompress(&jpeg_);
    }

    // The extents as stored: channels, width, height.
    Coord read_header() {
        jpeg_mem_src(&jpeg_, bytes_.data, bytes_.size);
        jpeg_read_header(&jpeg_, TRUE);
        if (jpeg_.num_components != 1 && jpeg_.num_components != 3) {
            fail("this JPEG has {} channels; save it as grey or RGB", jpeg_.num_components);
        }
        // Huffman coding spends at least a bit on each block of 64 pixels.
        constexpr uint64_t max_pixels_per_byte = 8 * 64;
        require_plausible(uint64_t{jpeg_.image_width} * jpeg_.image_height, bytes_.size, max_pixels_per_byte);
        return {jpeg_.num_components, jpeg_.image_width, jpeg_.image_height};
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
    static void refuse(j_common_ptr jpeg) {
        char message[JMSG_LENGTH_MAX];
        jpeg->err->format_message(jpeg, message);
        fail("cannot decode the JPEG: {}", message);
    }

    Bytes bytes_;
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
    found.stages.push_back(image_stage(found.stem, Type::u8, JpegDecoder(file.bytes).read_header(),
                                       [bytes = file.bytes] { return JpegDecoder(bytes).decode(); }));
    found.ends_at(file.bytes, jpeg_end(file.bytes), "the first picture");
}

} // namespace hldump::tool
