#include "present/table.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/text.h"

namespace hldump::tool {
namespace {

size_t character_count(const std::string &text) {
    return std::count_if(text.begin(), text.end(), [](char c) { return (c & 0xc0) != 0x80; });
}

} // namespace

void Text::line(std::string_view text, Tone tone) {
    // In the order of Tone.
    constexpr const char *codes[] = {"", "1", "2", "32", "33", "1;31"};
    const bool styled = coloured_ && tone != Tone::plain;
    text_ += styled ? fmt::format("\x1b[{}m{}\x1b[0m\n", codes[static_cast<int>(tone)], printable(text))
                    : printable(text) + "\n";
}

void Table::add(std::vector<std::string> cells, Tone tone) {
    std::transform(cells.begin(), cells.end(), cells.begin(), printable);
    rows_.emplace_back(std::move(cells), tone);
}

void Table::write(Text &text) const {
    const auto aligned_cells = [&](const std::vector<std::string> &cells) {
        return cells.size() - (cells.size() < alignment_.size() ? 1 : 0);
    };
    std::vector<size_t> widths(alignment_.size());
    for (const auto &[cells, tone] : rows_) {
        for (size_t i = 0; i < aligned_cells(cells); i++) {
            widths[i] = std::max(widths[i], character_count(cells[i]));
        }
    }
    for (const auto &[cells, tone] : rows_) {
        std::string line;
        for (size_t i = 0; i < cells.size(); i++) {
            const std::string gap(i < aligned_cells(cells) ? widths[i] - character_count(cells[i]) : 0, ' ');
            line += alignment_[i] == '<' ? cells[i] + gap : gap + cells[i];
            line += "  ";
        }
        line.erase(line.find_last_not_of(' ') + 1);
        text.line(line, tone);
    }
}

} // namespace hldump::tool
