#include "present/directive_text.h"

#include <algorithm>

#include <fmt/format.h>

namespace hldump::tool {

std::vector<std::string> directives_as_code(const std::vector<ir::DirectiveLine> &directives, size_t limit) {
    // One long line does not push all comments off the screen.
    constexpr size_t max_width = 72;
    const size_t shown = std::min(directives.size(), limit);
    size_t width = 0;
    for (size_t i = 0; i < shown; i++) {
        const size_t size = directives[i].text.size() + 1;
        width = size <= max_width ? std::max(width, size) : width;
    }
    std::vector<std::string> lines;
    for (size_t i = 0; i < shown; i++) {
        const std::string statement = directives[i].text + ';', &source = directives[i].source;
        lines.push_back(source.empty() ? statement
                                       : fmt::format("{:<{}}  // {}", statement, width,
                                                     source.substr(source.find_last_of("/\\") + 1)));
    }
    if (shown < directives.size()) {
        lines.push_back(fmt::format("and {} more, which --json lists", directives.size() - shown));
    }
    return lines;
}

Json directives_json(const std::vector<ir::DirectiveLine> &directives) {
    Json list = Json::array();
    for (const ir::DirectiveLine &directive : directives) {
        list.push_back({{"stage", directive.stage}, {"text", directive.text}, {"source", or_null(directive.source)}});
    }
    return list;
}

} // namespace hldump::tool
