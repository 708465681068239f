#include "reader/format/tiff/directory.h"

#include <algorithm>

#include "core/error.h"

namespace hldump::tool {
namespace {

constexpr uint8_t tiff_type_sizes[] = {0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4, 0, 0, 8, 8, 8};

bool is_big_endian_tiff(const Bytes &file) {
    return file.number(0, 1) == 'M';
}

size_t tiff_word_size(const Bytes &file) {
    return file.number(2, 2, is_big_endian_tiff(file)) == 43 ? 8 : 4;
}

} // namespace

TiffDirectory::TiffDirectory(const Bytes &file, uint64_t offset, uint64_t &budget)
    : file_(file), big_endian_(is_big_endian_tiff(file)), word_(tiff_word_size(file)), budget_(budget) {
    const size_t count_width = word_ == 8 ? 8 : 2;
    const uint64_t entry_count = file.number(offset, count_width, big_endian_);
    const uint64_t entry_size = 4 + 2 * word_;
    file.require(offset + count_width, checked_product(entry_count, entry_size), "a TIFF directory");
    spend(entry_count);
    // tifffile follows a directory with a spare copy of the values that it shares with earlier ones.
    uint64_t spare = 0;
    for (uint64_t i = 0; i < entry_count; i++) {
        const uint64_t entry = offset + count_width + i * entry_size;
        entries_.emplace(file.number(entry, 2, big_endian_), entry);
        const auto [start, size] = values_of(entry);
        end = std::max(end, start + size);
        spare += start < offset ? size : 0;
    }
    entries_end = offset + count_width + entry_count * entry_size + word_;
    end = std::max(end, entries_end + spare);
    next = file.number(entries_end - word_, word_, big_endian_);
}

uint64_t TiffDirectory::first_offset(const Bytes &file) {
    return file.number(tiff_word_size(file), tiff_word_size(file), is_big_endian_tiff(file));
}

uint64_t TiffDirectory::count(TiffTag tag) const {
    return has(tag) ? file_.number(entries_.at(tag) + 4, word_, big_endian_) : 0;
}

std::vector<uint64_t> TiffDirectory::numbers(TiffTag tag) const {
    if (!has(tag)) {
        return {};
    }
    const uint64_t entry = entries_.at(tag);
    const uint64_t type = file_.number(entry + 2, 2, big_endian_);
    const bool is_real = type == 5 || (type >= 10 && type <= 12);
    const size_t width = is_real || type >= std::size(tiff_type_sizes) ? 0 : tiff_type_sizes[type];
    if (width == 0) {
        fail("damaged: TIFF tag {} has type {}, which is not an integer", static_cast<int>(tag), type);
    }
    const uint64_t size = checked_product(count(tag), width);
    const uint64_t field = entry + 4 + word_;
    const uint64_t start = size <= word_ ? field : file_.number(field, word_, big_endian_);
    file_.require(start, size, "a TIFF tag");
    spend(count(tag));
    std::vector<uint64_t> values(count(tag));
    for (size_t i = 0; i < values.size(); i++) {
        values[i] = file_.number(start + i * width, width, big_endian_);
    }
    return values;
}

bool TiffDirectory::varies(TiffTag tag) const {
    const std::vector<uint64_t> values = count(tag) > 1 ? numbers(tag) : std::vector<uint64_t>();
    return std::adjacent_find(values.begin(), values.end(), std::not_equal_to<>()) != values.end();
}

uint64_t TiffDirectory::number(TiffTag tag, uint64_t fallback) const {
    if (varies(tag)) {
        fail("damaged: TIFF tag {} has several values", static_cast<int>(tag));
    }
    return count(tag) == 0 ? fallback : numbers(tag)[0];
}

int64_t TiffDirectory::extent(TiffTag tag, uint64_t fallback) const {
    const uint64_t value = number(tag, fallback);
    if (value == 0 || value > UINT32_MAX) {
        fail("damaged: TIFF tag {} is missing or out of range", static_cast<int>(tag));
    }
    return static_cast<int64_t>(value);
}

std::string TiffDirectory::text(TiffTag tag) const {
    const std::vector<uint64_t> letters = numbers(tag);
    return {letters.begin(), std::find(letters.begin(), letters.end(), 0)};
}

std::pair<uint64_t, uint64_t> TiffDirectory::values_of(uint64_t entry) const {
    const uint64_t type = file_.number(entry + 2, 2, big_endian_);
    const uint64_t size =
        (type < std::size(tiff_type_sizes) ? tiff_type_sizes[type] : 0) * file_.number(entry + 4, word_, big_endian_);
    const uint64_t start = size <= word_ ? entry : file_.number(entry + 4 + word_, word_, big_endian_);
    return start < file_.size && size <= file_.size - start ? std::pair(start, size) : std::pair<uint64_t, uint64_t>();
}

void TiffDirectory::spend(uint64_t count) const {
    if (count > budget_) {
        fail("damaged: its directories hold more values than the file has room for");
    }
    budget_ -= count;
}

} // namespace hldump::tool
