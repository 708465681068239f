// Text for a terminal. Whatever passes through here is made printable first.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace hldump::tool {

enum class Tone { plain, heading, faint, good, warning, bad };

class Text {
public:
    explicit Text(bool coloured = false) : coloured_(coloured) {
    }

    void line(std::string_view text = "", Tone tone = Tone::plain);

    const std::string &str() const {
        return text_;
    }

private:
    bool coloured_;
    std::string text_;
};

class Table {
public:
    // `alignment` has '<' or '>' for each column. A row with fewer cells ends in a remark, which may
    // be of any width.
    explicit Table(std::string alignment) : alignment_(std::move(alignment)) {
    }

    void add(std::vector<std::string> cells, Tone tone = Tone::plain);
    void write(Text &text) const;

private:
    std::string alignment_;
    std::vector<std::pair<std::vector<std::string>, Tone>> rows_;
};

} // namespace hldump::tool
