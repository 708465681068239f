// Just enough to write JSON, since Generators link nothing but Halide.
#pragma once

#include <string>
#include <vector>

namespace hldump::internal::json {

inline std::string quoted(const std::string &text) {
    std::string result = "\"";
    for (const char c : text) {
        if (static_cast<unsigned char>(c) < 0x20 || c == '"' || c == '\\') {
            result += {'\\', 'u', '0', '0', "0123456789abcdef"[c >> 4], "0123456789abcdef"[c & 15]};
        } else {
            result += c;
        }
    }
    return result + '"';
}

inline std::string joined(const std::vector<std::string> &parts, const char *separator) {
    std::string result;
    for (const std::string &part : parts) {
        result += (&part == parts.data() ? "" : separator) + part;
    }
    return result;
}

inline std::string list(const std::vector<std::string> &items) {
    return '[' + joined(items, ",") + ']';
}

// The list of describe(item) for each item, which is called in order.
template<typename Items, typename Describe>
std::string list(const Items &items, const Describe &describe) {
    std::vector<std::string> described;
    described.reserve(items.size());
    for (const auto &item : items) {
        described.push_back(describe(item));
    }
    return list(described);
}

class Object {
public:
    // `value` is JSON already.
    Object &set(const char *key, const std::string &value) {
        members.push_back(quoted(key) + ':' + value);
        return *this;
    }

    Object &flag(const char *key, bool holds) {
        return holds ? set(key, "true") : *this;
    }

    std::string text() const {
        return '{' + joined(members, ",") + '}';
    }

private:
    std::vector<std::string> members;
};

} // namespace hldump::internal::json
