// Small string helpers.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hldump::tool {

bool starts_with(std::string_view text, std::string_view prefix);
bool ends_with(std::string_view text, std::string_view suffix);
std::vector<std::string_view> split(std::string_view text, char separator);
std::string_view trimmed(std::string_view text);

// The whole text must be a decimal integer.
std::optional<int64_t> parse_integer(std::string_view text);
// Integers between commas. Empty text is an empty list.
std::optional<std::vector<int64_t>> parse_integers(std::string_view text);

// In lower case and without the dot: "tiff", "raw.gz", or "" where there is none.
std::string extension_of(std::string_view path);
// The file's name without its folder and that extension.
std::string stem_of(std::string_view path);

// A name as one safe path component, the way captures write it, and back.
std::string escape_name(std::string_view name);
std::string unescape_name(std::string_view escaped);

// Spells control codes and broken UTF-8 as \xNN, so that text from a file cannot drive a terminal.
std::string printable(std::string_view text);

// Quoted, where need be, for a command that the user is told to run.
std::string shell_word(std::string_view text);

// Orders "f9" before "f10".
bool natural_less(std::string_view a, std::string_view b);

// "1,234 records", "1 record"
std::string grouped(uint64_t number);
std::string counted(uint64_t count, std::string_view noun);

// Up to `digits` significant digits.
std::string rounded(double value, int digits);
// Never "100%" or "0%" unless it is exactly that.
std::string percentage(uint64_t part, uint64_t whole);

} // namespace hldump::tool
