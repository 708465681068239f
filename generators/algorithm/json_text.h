// Just enough to write JSON, since Generators link nothing but Halide.
#pragma once

#include <string>
#include <vector>

#include "../../runtime/base/json.h"

namespace hldump::internal::json {

// As the runtime writes names, whatever bytes they have.
inline std::string quoted(const std::string &text) {
    std::string result(6 * text.size() + 2, 0);
    ByteWriter out(result.data(), result.size());
    write_json_string(out, {text.data(), text.size()});
    result.resize(out.held().size);
    return result;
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
