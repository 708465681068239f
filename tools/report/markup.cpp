#include "report/markup.h"

#include "report/budget.h"

namespace hldump::tool {

void append_json(std::string &html, const char *kind, const Json &value) {
    html += std::string(R"(<script type="application/json" class=")") + kind + "\">";
    for (const char c : value.dump(-1, ' ', true, Json::error_handler_t::replace)) {
        html += c == '<' ? std::string_view("\\u003c") : std::string_view(&c, 1);
    }
    html += "</script>\n";
}

Json append_bytes(std::string &html, const std::string &id, const std::vector<uint8_t> &bytes) {
    constexpr const char *digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    if (bytes.empty()) {
        return nullptr;
    }
    html += R"(<script type="text/plain" id=")" + id + "\">";
    const size_t start = html.size(), size = bytes.size();
    html.resize(start + encoded_size(size));
    const uint8_t *in = bytes.data();
    char *out = &html[start];
    for (size_t i = 0; i < size; i += 3) {
        const bool has_second = i + 1 < size, has_third = i + 2 < size;
        const uint32_t group = in[i] << 16 | (has_second ? in[i + 1] << 8 : 0) | (has_third ? in[i + 2] : 0);
        *out++ = digits[group >> 18];
        *out++ = digits[group >> 12 & 63];
        *out++ = has_second ? digits[group >> 6 & 63] : '=';
        *out++ = has_third ? digits[group & 63] : '=';
    }
    html += "</script>\n";
    return id;
}

} // namespace hldump::tool
