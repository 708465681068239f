// tar: each member is a header block, then its content padded to whole blocks. A pax or GNU member
// before it may give a longer name or a larger size.
#include "reader/format/tar.h"

#include <algorithm>
#include <numeric>

#include "core/error.h"
#include "core/progress.h"
#include "core/text.h"

namespace hldump::tool {
namespace {

constexpr size_t tar_checksum_offset = 148;
constexpr size_t tar_checksum_width = 8;

std::string_view until_nul(std::string_view field) {
    return field.substr(0, field.find('\0'));
}

// Octal text, or GNU's big-endian binary after a marker byte.
uint64_t tar_number(std::string_view field) {
    const bool binary = field[0] == '\x80';
    uint64_t value = 0;
    for (const char c : binary ? field.substr(1) : trimmed(until_nul(field))) {
        value = binary ? value << 8 | static_cast<uint8_t>(c) : value << 3 | (c & 7);
    }
    return value;
}

struct TarOverrides {
    std::string_view name;
    std::optional<int64_t> size;
};

// Each record is "<its own length> <key>=<value>\n". Returns false for anything else.
bool parse_pax(std::string_view records, TarOverrides &overrides) {
    while (!records.empty()) {
        const size_t space = records.find(' ');
        const auto length = static_cast<uint64_t>(parse_integer(records.substr(0, space)).value_or(0));
        if (space == std::string_view::npos || length < space + 2 || length > records.size()) {
            return false;
        }
        const std::string_view record = records.substr(space + 1, length - space - 2);
        if (starts_with(record, "path=")) {
            overrides.name = record.substr(5);
        } else if (starts_with(record, "size=")) {
            overrides.size = parse_integer(record.substr(5));
        }
        records.remove_prefix(length);
    }
    return true;
}

uint64_t tar_checksum(const uint8_t *header) {
    const uint8_t *field = header + tar_checksum_offset;
    return std::accumulate(header, header + tar_block_size, 0U) -
           std::accumulate(field, field + tar_checksum_width, 0U) + tar_checksum_width * ' ';
}

} // namespace

void seal_tar_header(uint8_t *header) {
    std::memcpy(header + tar_checksum_offset, fmt::format("{:07o}", tar_checksum(header)).c_str(), tar_checksum_width);
}

std::string tar_member(std::string_view name, std::string_view content) {
    std::string member(name);
    const auto put = [&](size_t offset, std::string_view field) {
        member.resize(offset);
        member += field;
    };
    put(100, "0000644");
    put(124, fmt::format("{:011o}", content.size()));
    put(156, "0");
    put(257, "ustar");
    put(263, "00");
    put(tar_block_size, content);
    member.resize((member.size() + tar_block_size - 1) / tar_block_size * tar_block_size);
    seal_tar_header(reinterpret_cast<uint8_t *>(member.data()));
    return member;
}

bool is_tar(const Bytes &bytes) {
    return bytes.size >= tar_block_size && bytes.text().substr(257, 5) == "ustar" &&
           tar_number(bytes.text().substr(tar_checksum_offset, tar_checksum_width)) == tar_checksum(bytes.data);
}

TarEnd walk_tar(const Bytes &bytes, const TarVisitor &visit) {
    TarOverrides overrides;
    for (uint64_t offset = 0; offset < bytes.size;) {
        report_progress("indexing", offset, bytes.size);
        const std::string_view header = bytes.text().substr(offset, tar_block_size);
        const auto damage = [&](const char *what) {
            return TarEnd{false, fmt::format("{} at offset {}", what, grouped(offset))};
        };
        if (header.find_first_not_of('\0') == std::string_view::npos) {
            const bool more = bytes.text().find_first_not_of('\0', offset) != std::string_view::npos;
            return more ? damage("data follows the tar's end") : TarEnd{true, ""};
        }
        if (header.size() < tar_block_size) {
            return damage("it is cut inside the header");
        }
        if (!is_tar({bytes.data + offset, tar_block_size, nullptr})) {
            return damage("it has a damaged header");
        }
        const char kind = header[156];
        const bool regular = kind == '0' || kind == '\0';
        const uint64_t start = offset + tar_block_size;
        const uint64_t size = regular && overrides.size ? *overrides.size : tar_number(header.substr(124, 12));
        if (size > bytes.size - start) {
            return damage("it is cut inside the member");
        }
        const std::string_view content = bytes.text().substr(start, size);
        if (kind == 'x' && !parse_pax(content, overrides)) {
            return damage("it has a damaged pax header");
        }
        if (kind == 'L') {
            overrides.name = until_nul(content);
        }
        if (regular) {
            const std::string_view name = until_nul(header.substr(0, 100));
            // GNU tar, whose magic ends in a space, keeps other things where POSIX has the prefix.
            const std::string_view prefix = header[262] == '\0' ? until_nul(header.substr(345, 155)) : "";
            if (overrides.name.empty() && !prefix.empty()) {
                visit(fmt::format("{}/{}", prefix, name), start, size);
            } else {
                visit(overrides.name.empty() ? name : overrides.name, start, size);
            }
        }
        if (kind != 'x' && kind != 'L') {
            overrides = {};
        }
        offset = start + (size + tar_block_size - 1) / tar_block_size * tar_block_size;
    }
    return {};
}

} // namespace hldump::tool
