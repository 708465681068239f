#include "core/text.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstring>

#include <fmt/format.h>

#include "../../runtime/base/escape.h"

namespace hldump::tool {
namespace {

// The length of the UTF-8 character that starts `text`, or 0 for a broken one or a control code.
size_t printable_length(std::string_view text) {
    const auto lead = static_cast<uint8_t>(text[0]);
    if (lead < 0x80) {
        return lead >= 0x20 && lead != 0x7f ? 1 : 0;
    }
    const size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
    if (lead < 0xc2 || lead > 0xf4 || text.size() < length) {
        return 0;
    }
    uint32_t code = lead & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80) {
            return 0;
        }
        code = code << 6 | (text[i] & 0x3f);
    }
    constexpr uint32_t least[] = {0xa0, 0x800, 0x10000};
    const bool reorders_text = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    const bool invalid = code < least[length - 2] || (code >= 0xd800 && code < 0xe000) || code > 0x10ffff;
    return invalid || reorders_text ? 0 : length;
}

std::string_view leading_digits(std::string_view text) {
    return text.substr(0, text.find_first_not_of("0123456789"));
}

std::string_view file_name(std::string_view path) {
    return path.substr(path.find_last_of('/') + 1);
}

} // namespace

bool starts_with(std::string_view text, std::string_view prefix) {
    return text.substr(0, prefix.size()) == prefix;
}

bool ends_with(std::string_view text, std::string_view suffix) {
    return text.size() >= suffix.size() && text.substr(text.size() - suffix.size()) == suffix;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
    std::vector<std::string_view> parts;
    for (size_t end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
        parts.push_back(text.substr(0, end));
        text.remove_prefix(end + 1);
    }
    parts.push_back(text);
    return parts;
}

std::string_view trimmed(std::string_view text) {
    constexpr std::string_view blanks = " \t\r\n";
    text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
    return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::optional<int64_t> parse_integer(std::string_view text) {
    int64_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

std::optional<std::vector<int64_t>> parse_integers(std::string_view text) {
    std::vector<int64_t> values;
    if (trimmed(text).empty()) {
        return values;
    }
    for (const std::string_view part : split(text, ',')) {
        const std::optional<int64_t> value = parse_integer(trimmed(part));
        if (!value) {
            return std::nullopt;
        }
        values.push_back(*value);
    }
    return values;
}

std::string extension_of(std::string_view path) {
    std::string name(file_name(path));
    std::transform(name.begin(), name.end(), name.begin(), [](unsigned char c) { return std::tolower(c); });
    size_t dot = name.rfind('.');
    if (ends_with(name, ".gz") && dot > 0) {
        dot = std::min(dot, name.rfind('.', dot - 1));
    }
    return dot == std::string::npos ? "" : name.substr(dot + 1);
}

std::string stem_of(std::string_view path) {
    const std::string_view name = file_name(path);
    const size_t extension = extension_of(path).size();
    const bool has_stem = extension != 0 && extension + 1 < name.size();
    return std::string(has_stem ? name.substr(0, name.size() - extension - 1) : name);
}

std::string escape_name(std::string_view name) {
    std::string escaped;
    put_escaped(name.data(), name.size(), [&](char c) { escaped += c; });
    return escaped.empty() ? "%" : escaped;
}

std::string unescape_name(std::string_view escaped) {
    std::string name;
    for (size_t i = 0; i < escaped.size(); i++) {
        uint8_t byte = 0;
        const char *digits = escaped.data() + i + 1;
        if (escaped[i] == '%' && i + 2 < escaped.size() &&
            std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2) {
            name += static_cast<char>(byte);
            i += 2;
        } else {
            name += escaped[i];
        }
    }
    return name;
}

std::string printable(std::string_view text) {
    std::string result;
    while (!text.empty()) {
        const size_t length = printable_length(text);
        if (length == 0) {
            result += fmt::format("\\x{:02x}", static_cast<uint8_t>(text[0]));
        }
        result += text.substr(0, length);
        text.remove_prefix(std::max<size_t>(length, 1));
    }
    return result;
}

std::string shell_word(std::string_view text) {
    const auto is_plain = [](unsigned char c) {
        return std::isalnum(c) != 0 || std::strchr("_-+./:,@=", c) != nullptr;
    };
    if (!text.empty() && std::all_of(text.begin(), text.end(), is_plain)) {
        return std::string(text);
    }
    return fmt::format("'{}'", fmt::join(split(text, '\''), "'\\''"));
}

bool natural_less(std::string_view a, std::string_view b) {
    for (size_t i = 0; i < a.size() && i < b.size(); i++) {
        const size_t digits_a = leading_digits(a.substr(i)).size();
        const size_t digits_b = leading_digits(b.substr(i)).size();
        if (digits_a != 0 && digits_b != 0 && digits_a != digits_b) {
            return digits_a < digits_b;
        }
        if (a[i] != b[i]) {
            return a[i] < b[i];
        }
    }
    return a.size() < b.size();
}

std::string grouped(uint64_t number) {
    return number < 1000 ? std::to_string(number) : fmt::format("{},{:03}", grouped(number / 1000), number % 1000);
}

std::string counted(uint64_t count, std::string_view noun) {
    return fmt::format("{} {}{}", grouped(count), noun, count == 1 ? "" : "s");
}

std::string rounded(double value, int digits) {
    return fmt::format("{:.{}g}", value, digits);
}

std::string percentage(uint64_t part, uint64_t whole) {
    if (part == 0 || part == whole) {
        return part == whole ? "100%" : "0%";
    }
    const double percent = 100.0 * static_cast<double>(part) / static_cast<double>(whole);
    return percent < 0.1 ? "<0.1%" : fmt::format("{:.1f}%", std::min(percent, 99.9));
}

} // namespace hldump::tool
