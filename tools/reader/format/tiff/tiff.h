// The parts of the TIFF reader: what the tags say of each page (tiff_pages.cpp), compression
// (tiff_codecs.cpp), pixels (tiff_pixels.cpp), and what the pages amount to (tiff.cpp).
#pragma once

#include <string>
#include <vector>

#include "reader/inflate.h"

namespace hldump::tool {

struct TiffPage {
    std::string obstacle; // why it is not read, in which case the rest means nothing
    bool is_sub_directory = false;
    bool big_endian = false;
    int64_t width = 0, height = 0, depth = 1, samples = 1;
    int64_t bits = 0;
    Type type = Type::u8; // holds a sample
    bool separate_planes = false;
    uint64_t compression = 1, predictor = 1, photometric = 1, orientation = 1;
    std::string description;
    bool from_tifffile = false;
    std::vector<uint64_t> colour_map;
    std::vector<std::string> not_applied; // what else changes how it is shown

    // A chunk is a strip or a tile. A tile is stored whole even where it passes the image's edge.
    bool tiled = false;
    int64_t chunk_width = 0, chunk_height = 0, chunk_depth = 1;
    std::vector<uint64_t> offsets, sizes;
    Scalar fill; // of the chunks that were never written

    bool is_unwritten(size_t chunk) const {
        return offsets[chunk] == 0 && sizes[chunk] == 0;
    }

    // The order of the pixels in a file that has them in one run.
    Box stored_box() const;
    uint64_t stored_size() const;
};

struct TiffContents {
    std::vector<TiffPage> pages;
    bool has_other_pictures = false; // thumbnails and masks, which are not read
    uint64_t end = 0;                // past all that the directories point to
    std::optional<uint64_t> overlap; // where a page's pixels lie in those of another, or in a directory
};

// Refuses damage to the directories.
TiffContents read_tiff_pages(const Bytes &file);

// How many times its size a chunk can expand to, or 0 for a compression that is not read.
uint64_t tiff_max_ratio(uint64_t compression);
const char *tiff_compression_name(uint64_t compression);
// Fills all of `out`, or refuses.
void tiff_decompress(uint64_t compression, const Bytes &chunk, uint8_t *out, size_t size);

// Each gives a dense array whose dimensions are those of stored_box(), then the page.
// The first uses the file in place, where its pixels lie in one run and need no decoding.
std::optional<Array> map_tiff_pages(const Bytes &file, const std::vector<TiffPage> &pages, int64_t page_count);
Array decode_tiff_pages(const Bytes &file, const std::vector<TiffPage> &pages);

} // namespace hldump::tool
