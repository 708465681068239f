// Turns a page's strips or tiles into samples.
#include <algorithm>

#include "core/error.h"
#include "core/progress.h"
#include "core/storage.h"
#include "reader/format/tiff/tiff.h"

namespace hldump::tool {
namespace {

struct TiffChunk {
    Box box; // within stored_box(), which a tile may pass
    uint64_t row_samples, row_size, rows;
};

TiffChunk tiff_chunk(const TiffPage &page, uint64_t index) {
    Box box = page.stored_box();
    const int64_t steps[] = {box[0].extent, page.chunk_width, page.chunk_height, page.chunk_depth, 1};
    for (size_t d = 0; d < box.size(); d++) {
        const uint64_t across = (box[d].extent + steps[d] - 1) / steps[d];
        const auto min = static_cast<int64_t>(index % across) * steps[d];
        box[d] = {min, page.tiled ? steps[d] : std::min(steps[d], box[d].extent - min)};
        index /= across;
    }
    const uint64_t row_samples = checked_product(box[0].extent, box[1].extent);
    return {box, row_samples, (checked_product(row_samples, page.bits) + 7) / 8,
            checked_product(box[2].extent, box[3].extent)};
}

bool is_packed(const TiffPage &page) {
    return page.bits != static_cast<int64_t>(8 * size_of(page.type));
}

template<typename T>
void accumulate_samples(uint8_t *row, uint64_t count, uint64_t distance) {
    for (uint64_t i = distance; i < count; i++) {
        const T sum = load_as<T>(row + i * sizeof(T)) + load_as<T>(row + (i - distance) * sizeof(T));
        std::memcpy(row + i * sizeof(T), &sum, sizeof sum);
    }
}

// Fills `out` with little-endian samples. Changes `row`.
void decode_tiff_row(const TiffPage &page, uint8_t *row, uint64_t count, uint8_t *out) {
    const size_t size = size_of(page.type);
    const uint64_t distance = page.separate_planes ? 1 : page.samples;
    if (is_packed(page)) {
        for (uint64_t i = 0, bit = 0; i < count; i++) {
            uint16_t value = 0;
            for (int64_t taken = 0; taken < page.bits; taken++, bit++) {
                value = value << 1 | (row[bit / 8] >> (7 - bit % 8) & 1);
            }
            std::memcpy(out + i * size, &value, size);
        }
    } else if (page.predictor == 3) {
        // Differences of bytes, which are grouped by significance, the highest first.
        accumulate_samples<uint8_t>(row, count * size, distance);
        for (size_t byte = 0; byte < size; byte++) {
            for (uint64_t i = 0; i < count; i++) {
                out[i * size + byte] = row[(size - 1 - byte) * count + i];
            }
        }
    } else {
        std::memcpy(out, row, count * size);
        swap_bytes(out, page.big_endian ? count : 0, size);
        if (page.predictor == 2) {
            (size == 1   ? accumulate_samples<uint8_t>
             : size == 2 ? accumulate_samples<uint16_t>
             : size == 4 ? accumulate_samples<uint32_t>
                         : accumulate_samples<uint64_t>)(out, count, distance);
        }
    }
}

// One strip may be the whole image, so this is no std::vector.
class ChunkBuffer {
public:
    uint8_t *at_least(uint64_t size) {
        if (size > size_) {
            data_.reset();
            data_ = allocate_zeros(size);
            size_ = size;
        }
        return data_.get();
    }

private:
    std::shared_ptr<uint8_t> data_;
    uint64_t size_ = 0;
};

Box with_page(Box box, Span pages) {
    box.push_back(pages);
    return box;
}

} // namespace

std::optional<Array> map_tiff_pages(const Bytes &file, const std::vector<TiffPage> &pages, int64_t page_count) {
    uint64_t end = pages[0].offsets[0];
    for (const TiffPage &page : pages) {
        if (page.compression != 1 || page.tiled || is_packed(page)) {
            return std::nullopt;
        }
        for (size_t i = 0; i < page.offsets.size(); i++) {
            const TiffChunk chunk = tiff_chunk(page, i);
            if (page.offsets[i] != end || page.sizes[i] < chunk.rows * chunk.row_size) {
                return std::nullopt;
            }
            end += chunk.rows * chunk.row_size;
        }
    }
    return file.array(pages[0].offsets[0], pages[0].type, with_page(pages[0].stored_box(), {0, page_count}),
                      pages[0].big_endian);
}

Array decode_tiff_pages(const Bytes &file, const std::vector<TiffPage> &pages) {
    const NewArray pixels(pages[0].type, with_page(pages[0].stored_box(), {0, static_cast<int64_t>(pages.size())}));
    ChunkBuffer stored_buffer, sample_buffer;
    for (size_t p = 0; p < pages.size(); p++) {
        const TiffPage &page = pages[p];
        const uint64_t sample_size = size_of(page.type);
        for (size_t i = 0; i < page.offsets.size(); i++) {
            report_progress("decoding", p * page.offsets.size() + i, pages.size() * page.offsets.size());
            const TiffChunk chunk = tiff_chunk(page, i);
            const Box place = with_page(chunk.box, {static_cast<int64_t>(p), 1});
            if (page.is_unwritten(i)) {
                const auto *value = reinterpret_cast<const uint8_t *>(&page.fill.bits);
                pixels.paste(
                    {page.type, intersection(place, pixels.array.box), Coord(place.size(), 0), value, nullptr});
                continue;
            }
            const uint64_t size = checked_product(chunk.rows, chunk.row_size);
            require_plausible(size, page.sizes[i], tiff_max_ratio(page.compression));
            uint8_t *stored = stored_buffer.at_least(size);
            tiff_decompress(page.compression, file.slice(page.offsets[i], page.sizes[i], "a strip or tile"), stored,
                            size);
            uint8_t *samples = sample_buffer.at_least(chunk.rows * chunk.row_samples * sample_size);
            for (uint64_t row = 0; row < chunk.rows; row++) {
                decode_tiff_row(page, &stored[row * chunk.row_size], chunk.row_samples,
                                &samples[row * chunk.row_samples * sample_size]);
            }
            pixels.paste(
                Array::dense(page.type, place, samples, nullptr).cropped(intersection(place, pixels.array.box)));
        }
    }
    return pixels.array;
}

} // namespace hldump::tool
