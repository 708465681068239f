// A TIFF is a chain of directories, one a page. Each entry is a tag, a type, a count, and the
// values or their offset. BigTIFF widens counts and offsets to 64 bits.
#include <algorithm>
#include <map>
#include <set>

#include "core/error.h"
#include "reader/format/tiff.h"

namespace hldump::tool {
namespace {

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
    tag_predictor = 317,
    tag_colour_map = 320,
    tag_tile_width = 322,
    tag_tile_height = 323,
    tag_tile_offsets = 324,
    tag_tile_sizes = 325,
    tag_sub_directories = 330,
    tag_sample_format = 339,
    tag_depth = 32997,
    tag_tile_depth = 32998,
    tag_exif = 34665,
    tag_gps = 34853,
};

class TiffDirectory {
public:
    // `budget` is how many more values the file can account for, since directories may share them.
    TiffDirectory(const Bytes &file, uint64_t offset, uint64_t &budget)
        : file_(file), big_endian_(file.data[0] == 'M'), word_(is_big(file) ? 8 : 4), budget_(budget) {
        const size_t count_width = word_ == 8 ? 8 : 2;
        const uint64_t count = file.number(offset, count_width, big_endian_);
        const uint64_t entry_size = 4 + 2 * word_;
        file.require(offset + count_width, checked_product(count, entry_size), "a TIFF directory");
        spend(count);
        // tifffile follows a directory with a spare copy of the values that it shares with earlier ones.
        uint64_t spare = 0;
        for (uint64_t i = 0; i < count; i++) {
            const uint64_t entry = offset + count_width + i * entry_size;
            entries_.emplace(file.number(entry, 2, big_endian_), entry);
            const auto [start, size] = values_of(entry);
            end = std::max(end, start + size);
            spare += start < offset ? size : 0;
        }
        entries_end = offset + count_width + count * entry_size + word_;
        end = std::max(end, entries_end + spare);
        next = file.number(offset + count_width + count * entry_size, word_, big_endian_);
    }

    static bool is_big(const Bytes &file) {
        return file.number(2, 2, file.data[0] == 'M') == 43;
    }

    bool has(TiffTag tag) const {
        return entries_.count(tag) != 0;
    }

    std::vector<uint64_t> numbers(TiffTag tag) const {
        if (!has(tag)) {
            return {};
        }
        const uint64_t entry = entries_.at(tag);
        const uint64_t type = file_.number(entry + 2, 2, big_endian_);
        const size_t width = type == 1 || type == 2 || type == 7 ? 1
                             : type == 3 || type == 8            ? 2
                             : type == 4 || type == 9            ? 4
                             : type == 16                        ? 8
                                                                 : 0;
        if (width == 0) {
            fail("damaged: TIFF tag {} has type {}, which is not an integer", static_cast<int>(tag), type);
        }
        const uint64_t count = file_.number(entry + 4, word_, big_endian_);
        const uint64_t size = checked_product(count, width);
        const uint64_t field = entry + 4 + word_;
        const uint64_t start = size <= word_ ? field : file_.number(field, word_, big_endian_);
        file_.require(start, size, "a TIFF tag");
        spend(count);
        std::vector<uint64_t> values(count);
        for (uint64_t i = 0; i < count; i++) {
            values[i] = file_.number(start + i * width, width, big_endian_);
        }
        return values;
    }

    // The value that all samples share.
    uint64_t number(TiffTag tag, uint64_t fallback) const {
        const std::vector<uint64_t> values = numbers(tag);
        if (std::adjacent_find(values.begin(), values.end(), std::not_equal_to<>()) != values.end()) {
            fail("TIFF tag {} differs between samples; save it with one type for all channels", static_cast<int>(tag));
        }
        return values.empty() ? fallback : values[0];
    }

    int64_t extent(TiffTag tag, uint64_t fallback) const {
        const uint64_t value = number(tag, fallback);
        if (value == 0 || value > UINT32_MAX) {
            fail("damaged: TIFF tag {} is missing or out of range", static_cast<int>(tag));
        }
        return static_cast<int64_t>(value);
    }

    uint64_t next = 0;
    uint64_t entries_end = 0;
    uint64_t end = 0; // past its entries and their values

private:
    // Their start and size, or zeros if they are not within the file.
    std::pair<uint64_t, uint64_t> values_of(uint64_t entry) const {
        constexpr uint8_t type_sizes[] = {0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4, 0, 0, 8, 8, 8};
        const uint64_t type = file_.number(entry + 2, 2, big_endian_);
        const uint64_t size =
            (type < std::size(type_sizes) ? type_sizes[type] : 0) * file_.number(entry + 4, word_, big_endian_);
        const uint64_t start = size <= word_ ? entry : file_.number(entry + 4 + word_, word_, big_endian_);
        return start < file_.size && size <= file_.size - start ? std::pair(start, size)
                                                                : std::pair<uint64_t, uint64_t>();
    }

    void spend(uint64_t count) const {
        if (count > budget_) {
            fail("damaged: its directories hold more values than the file has room for");
        }
        budget_ -= count;
    }

    const Bytes &file_;
    bool big_endian_;
    size_t word_;
    uint64_t &budget_;
    std::map<uint64_t, uint64_t> entries_;
};

Type tiff_sample_type(uint64_t format, int64_t bits) {
    const bool is_unsigned = format == 1 || format == 4;
    if (is_unsigned && bits < 16) {
        return bits == 1 ? Type::boolean : bits <= 8 ? Type::u8 : Type::u16;
    }
    const Kind kind = is_unsigned ? Kind::unsigned_integer : format == 2 ? Kind::signed_integer : Kind::floating;
    const std::optional<Type> type =
        format >= 1 && format <= 4 && bits % 8 == 0 ? type_with(kind, bits / 8) : std::nullopt;
    if (!type) {
        fail("TIFF samples of format {} and {} bits are not one of Halide's types; save it as .npy", format, bits);
    }
    return *type;
}

void read_chunk_table(const TiffDirectory &directory, TiffPage &page, uint64_t file_size) {
    page.tiled = directory.has(tag_tile_width);
    page.offsets = directory.numbers(page.tiled ? tag_tile_offsets : tag_strip_offsets);
    page.sizes = directory.numbers(page.tiled ? tag_tile_sizes : tag_strip_sizes);
    const int64_t planes = page.separate_planes ? page.samples : 1;
    if (page.tiled) {
        page.chunk_width = directory.extent(tag_tile_width, 0);
        page.chunk_height = directory.extent(tag_tile_height, 0);
        page.chunk_depth = directory.extent(tag_tile_depth, 1);
    } else {
        page.chunk_width = page.width;
        page.chunk_height = std::min(directory.extent(tag_rows_per_strip, UINT32_MAX), page.height);
        // Halide puts all the slices of a plane in one strip.
        const bool one_strip = page.chunk_height == page.height && static_cast<int64_t>(page.offsets.size()) == planes;
        page.chunk_depth = one_strip ? page.depth : 1;
    }
    const auto steps = [](int64_t extent, int64_t step) { return (extent + step - 1) / step; };
    const uint64_t needed =
        count_of(box_with_extents({steps(page.width, page.chunk_width), steps(page.height, page.chunk_height),
                                   steps(page.depth, page.chunk_depth), planes}));
    // Halide's sizes are not to be trusted, and uncompressed pixels need none.
    if (page.compression == 1 && (page.sizes.empty() || directory.has(tag_depth))) {
        page.sizes.clear();
        for (const uint64_t offset : page.offsets) {
            page.sizes.push_back(file_size - std::min(offset, file_size));
        }
    }
    if (page.offsets.size() != needed || page.sizes.size() != needed) {
        fail("damaged: a page needs {} {}s, but lists {}", needed, page.tiled ? "tile" : "strip",
             std::min(page.offsets.size(), page.sizes.size()));
    }
}

TiffPage read_tiff_page(const TiffDirectory &directory, const Bytes &file) {
    TiffPage page;
    page.big_endian = file.data[0] == 'M';
    page.width = directory.extent(tag_width, 0);
    page.height = directory.extent(tag_height, 0);
    page.depth = directory.extent(tag_depth, 1);
    page.samples = directory.extent(tag_samples, 1);
    page.bits = directory.extent(tag_bits, 1);
    page.type = tiff_sample_type(directory.number(tag_sample_format, 1), page.bits);
    page.separate_planes = directory.number(tag_planar, 1) == 2;
    page.compression = directory.number(tag_compression, 1);
    // libtiff, which most writers use, applies no predictor to uncompressed pixels.
    page.predictor = page.compression == 1 ? 1 : directory.number(tag_predictor, 1);
    page.photometric = directory.number(tag_photometric, 1);
    page.orientation = directory.number(tag_orientation, 1);
    page.colour_map = directory.numbers(tag_colour_map);
    const std::vector<uint64_t> letters = directory.numbers(tag_description);
    page.description.assign(letters.begin(), std::find(letters.begin(), letters.end(), 0));

    tiff_max_ratio(page.compression);
    const bool packed = page.bits != static_cast<int64_t>(8 * size_of(page.type));
    if (page.predictor < 1 || page.predictor > 3 || (packed && page.predictor != 1)) {
        fail("TIFF predictor {} on {}-bit samples is not read; save it without a predictor", page.predictor, page.bits);
    }
    if (page.photometric == 6) {
        fail("YCbCr TIFFs are not read; save it as RGB");
    }
    if (directory.number(tag_fill_order, 1) != 1) {
        fail("TIFFs with reversed bits (FillOrder 2) are not read; rewrite it with `tiffcp -f msb2lsb`");
    }
    read_chunk_table(directory, page, file.size);
    return page;
}

// Bytes that belong to the pixels of a page, counted from 1, or to a directory, which is 0.
struct TiffClaim {
    uint64_t start, end;
    size_t owner;
};

std::optional<uint64_t> first_overlap(std::vector<TiffClaim> claims) {
    std::sort(claims.begin(), claims.end(), [](const TiffClaim &a, const TiffClaim &b) { return a.start < b.start; });
    const auto found = std::adjacent_find(claims.begin(), claims.end(), [](const TiffClaim &a, const TiffClaim &b) {
        return a.owner != b.owner && b.start < std::min(a.end, b.end);
    });
    return found == claims.end() ? std::nullopt : std::optional(found[1].start);
}

} // namespace

Box TiffPage::stored_box() const {
    return box_with_extents({separate_planes ? 1 : samples, width, height, depth, separate_planes ? samples : 1});
}

uint64_t TiffPage::stored_size() const {
    return checked_product(count_of(stored_box()), bits) / 8;
}

TiffContents read_tiff_pages(const Bytes &file) {
    constexpr uint64_t thumbnail_or_mask = 1 | 4;
    const size_t word = TiffDirectory::is_big(file) ? 8 : 4;
    TiffContents contents;
    std::vector<TiffPage> &pages = contents.pages;
    std::vector<TiffClaim> claims;
    std::set<uint64_t> seen;
    uint64_t budget = 4 * file.size;
    uint64_t least_size = 0;
    for (uint64_t offset = file.number(word, word, file.data[0] == 'M'); offset != 0;) {
        if (!seen.insert(offset).second) {
            fail("damaged: its chain of directories loops");
        }
        const TiffDirectory directory(file, offset, budget);
        claims.push_back({offset, directory.entries_end, 0});
        if ((directory.number(tag_subfile_type, 0) & thumbnail_or_mask) == 0) {
            const TiffPage &page = pages.emplace_back(read_tiff_page(directory, file));
            least_size += page.stored_size() / tiff_max_ratio(page.compression);
            require_plausible(least_size, file.size, 1);
            for (size_t i = 0; i < page.offsets.size(); i++) {
                file.require(page.offsets[i], page.sizes[i], "a strip or tile");
                // Uncompressed strips may have no sizes of their own, and were given the rest of the file.
                const bool is_plain = !page.tiled && page.compression == 1 && page.bits % 8 == 0;
                const uint64_t most = is_plain ? checked_product(count_of({{0, page.chunk_width},
                                                                           {0, page.chunk_height},
                                                                           {0, page.chunk_depth},
                                                                           page.stored_box()[0]}),
                                                                 page.bits / 8)
                                               : UINT64_MAX;
                claims.push_back({page.offsets[i], page.offsets[i] + std::min(page.sizes[i], most), pages.size()});
                contents.end = std::max(contents.end, claims.back().end);
            }
        } else {
            contents.has_other_pictures = true;
        }
        contents.has_other_pictures = contents.has_other_pictures || directory.has(tag_sub_directories);
        // What these point to is not followed, and may lie anywhere.
        const bool points_further = contents.has_other_pictures || directory.has(tag_exif) || directory.has(tag_gps);
        contents.end = std::max(contents.end, points_further ? file.size : directory.end);
        offset = directory.next;
    }
    if (pages.empty()) {
        fail("this TIFF holds no image");
    }
    contents.overlap = first_overlap(std::move(claims));
    return contents;
}

} // namespace hldump::tool
