// A TIFF is a chain of directories, one a page. Each entry is a tag, a type, a count, and the
// values or their offset. BigTIFF widens counts and offsets to 64 bits.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "reader/bytes.h"

namespace hldump::tool {

enum TiffTag : uint16_t {
    tag_subfile_type = 254,
    tag_width = 256,
    tag_height = 257,
    tag_bits = 258,
    tag_compression = 259,
    tag_photometric = 262,
    tag_fill_order = 266,
    tag_description = 270,
    tag_strip_offsets = 273,
    tag_orientation = 274,
    tag_samples = 277,
    tag_rows_per_strip = 278,
    tag_strip_sizes = 279,
    tag_planar = 284,
    tag_software = 305,
    tag_predictor = 317,
    tag_colour_map = 320,
    tag_tile_width = 322,
    tag_tile_height = 323,
    tag_tile_offsets = 324,
    tag_tile_sizes = 325,
    tag_sub_directories = 330,
    tag_extra_samples = 338,
    tag_sample_format = 339,
    tag_indexed = 346,
    tag_old_data_type = 32996,
    tag_depth = 32997,
    tag_tile_depth = 32998,
    tag_gel_scale = 33445,
    tag_stk_planes = 33629,
    tag_exif = 34665,
    tag_gps = 34853,
    tag_gdal_metadata = 42112,
    tag_gdal_no_data = 42113,
    tag_dng_linearization = 50712,
    tag_dng_black_level = 50714,
    tag_dng_sub_tile = 50974,
    tag_dng_row_interleave = 50975,
    tag_dng_column_interleave = 52547,
};

class TiffDirectory {
public:
    // `budget` is how many more values the file can account for, since directories may share them.
    TiffDirectory(const Bytes &file, uint64_t offset, uint64_t &budget);

    static uint64_t first_offset(const Bytes &file);

    bool has(TiffTag tag) const {
        return entries_.count(tag) != 0;
    }
    uint64_t count(TiffTag tag) const;
    std::vector<uint64_t> numbers(TiffTag tag) const;
    // Whether its values are not all the same.
    bool varies(TiffTag tag) const;
    // Refuses a tag that varies.
    uint64_t number(TiffTag tag, uint64_t fallback) const;
    int64_t extent(TiffTag tag, uint64_t fallback) const;
    std::string text(TiffTag tag) const;

    uint64_t next = 0;
    uint64_t entries_end = 0;
    uint64_t end = 0; // past its entries and their values

private:
    // Their start and size, or zeros if they are not within the file.
    std::pair<uint64_t, uint64_t> values_of(uint64_t entry) const;
    void spend(uint64_t count) const;

    const Bytes &file_;
    bool big_endian_;
    size_t word_;
    uint64_t &budget_;
    std::map<uint64_t, uint64_t> entries_;
};

} // namespace hldump::tool
