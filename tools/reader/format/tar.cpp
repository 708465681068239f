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

bool is_zeros(std::string_view bytes) {
    return bytes.find_first_not_of('\0') == std::string_view::npos;
}

// The end of the bytes, if there is none.
uint64_t next_tar_header(const Bytes &bytes, uint64_t offset) {
    while (offset < bytes.size && !is_tar({bytes.data + offset, bytes.size - offset, nullptr})) {
        offset += tar_block_size;
    }
    return std::min(offset, bytes.size);
}

std::string tar_name(std::string_view header) {
    const std::string_view name = until_nul(header.substr(0, 100));
    // GNU tar, whose magic ends in a space, keeps other things where POSIX has the prefix.
    const std::string_view prefix = header[262] == '\0' ? until_nul(header.substr(345, 155)) : "";
    return prefix.empty() ? std::string(name) : fmt::format("{}/{}", prefix, name);
}

} // namespace

void seal_tar_header(uint8_t *header) {
    std::memcpy(header + tar_checksum_offset, fmt::format("{:07o}", tar_checksum(header)).c_str(), tar_checksum_width);
}

std::string tar_member(std::string_view name, std::string_view content, char kind) {
    if (name.size() > 100) {
        const std::string record = fmt::format(" path={}\n", name);
        const size_t digits = std::to_string(record.size() + std::to_string(record.size()).size()).size();
        return tar_member("@pax", std::to_string(digits + record.size()) + record, 'x') +
               tar_member(name.substr(0, 100), content);
    }
    std::string member(name);
    const auto put = [&](size_t offset, std::string_view field) {
        member.resize(offset);
        member += field;
    };
    put(100, "0000644");
    put(124, fmt::format("{:011o}", content.size()));
    put(156, {&kind, 1});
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

std::vector<Gap> walk_tar(const Bytes &bytes, const TarVisitor &visit) {
    std::vector<Gap> gaps;
    const auto stop_early = [&](const std::string &why) {
        gaps.push_back({GapKind::unfinished, "the capture stops early", why});
        return gaps;
    };
    TarOverrides overrides;
    for (uint64_t offset = 0; offset < bytes.size;) {
        report_progress("indexing", offset, bytes.size);
        const std::string_view header = bytes.text().substr(offset, tar_block_size);
        if (is_zeros(bytes.text().substr(offset, 2 * tar_block_size))) {
            if (const std::optional<Gap> gap =
                    gap_after(bytes, offset, fmt::format("the tar, at offset {},", grouped(offset)))) {
                gaps.push_back(*gap);
            }
            return gaps;
        }
        if (header.size() < tar_block_size) {
            return stop_early(fmt::format("it is cut short inside the header at offset {}", grouped(offset)));
        }
        if (!is_tar({bytes.data + offset, tar_block_size, nullptr})) {
            const uint64_t next = next_tar_header(bytes, offset);
            gaps.push_back({GapKind::damaged, fmt::format("the header at offset {} is damaged", grouped(offset)),
                            next == bytes.size ? "reading stopped there"
                                               : fmt::format("reading went on at offset {}", grouped(next))});
            if (next == bytes.size) {
                return gaps;
            }
            offset = next;
            overrides = {};
            continue;
        }
        const char kind = header[156];
        const bool regular = kind == '0' || kind == '\0';
        const uint64_t start = offset + tar_block_size;
        const uint64_t size = regular && overrides.size ? *overrides.size : tar_number(header.substr(124, 12));
        if (size > bytes.size - start) {
            return stop_early(fmt::format("it is cut short inside the member at offset {}", grouped(offset)));
        }
        const std::string_view content = bytes.text().substr(start, size);
        if (kind == 'x' && !parse_pax(content, overrides)) {
            gaps.push_back({GapKind::damaged, fmt::format("the pax header at offset {} is damaged", grouped(offset))});
        }
        if (kind == 'L') {
            overrides.name = until_nul(content);
        }
        if (regular && !visit(overrides.name.empty() ? tar_name(header) : std::string(overrides.name), start, size)) {
            return gaps;
        }
        // Folders and the headers that extend others hold no values. A link stands for some.
        if (!regular && std::string_view("xgLK").find(kind) == std::string_view::npos && (kind != '5' || size != 0)) {
            gaps.push_back({GapKind::unread,
                            fmt::format("{} at offset {} was not read", tar_name(header), grouped(offset)),
                            "it is not a regular file"});
        }
        if (kind != 'x' && kind != 'L') {
            overrides = {};
        }
        offset = start + (size + tar_block_size - 1) / tar_block_size * tar_block_size;
    }
    return stop_early(
        fmt::format("it is cut short at offset {}, or its program did not exit normally", grouped(bytes.size)));
}

} // namespace hldump::tool
