// Collects a schedule's directives, and the nodes of their Exprs, as the JSON of docs/algorithm-format.md.
#pragma once

#include <sstream>

#include "flatten_exprs.h"
#include "json_text.h"

namespace hldump::internal {

// What a directive is called on, and the "file:line" of each of its settings.
struct Subject {
    json::Object keys;
    const std::map<std::string, std::string> &lines;

    Subject with(const char *key, size_t number) const {
        return {json::Object(keys).set(key, std::to_string(number)), lines};
    }
};

inline std::string argument(const char *kind, const std::string &name) {
    return json::list({json::quoted(kind), json::quoted(name)});
}

inline std::string loop_argument(const std::string &name, bool is_rvar) {
    return argument(is_rvar ? "rvar" : "var", name);
}

inline std::string bool_argument(bool value) {
    return argument("bool", value ? "true" : "false");
}

// Halide prints the enumerator's name, and puts a DeviceAPI's in angle brackets.
template<typename Enum>
std::string enum_argument(const char *type, Enum value) {
    std::ostringstream text;
    text << value;
    const std::string name = text.str();
    return argument(type, starts_with(name, "<") ? name.substr(1, name.size() - 2) : name);
}

// The Func or one of its stages, and the loop. The level must be locked, and neither root nor inlined.
inline std::vector<std::string> level_arguments(const LoopLevel &level) {
    const VarOrRVar loop = level.var();
    const bool is_of_any_stage = level.to_string() == level.func() + '.' + loop.name();
    return {is_of_any_stage
                ? argument("func", level.func())
                : json::list({json::quoted("stage"), json::quoted(level.func()), std::to_string(level.stage_index())}),
            loop_argument(loop.name(), loop.is_rvar)};
}

class DirectiveList {
public:
    // Returns its position. `setting` names what it sets, as hooks/schedule_settings.h does.
    size_t add(const Subject &subject, const std::string &name, const std::vector<std::string> &arguments,
               const std::string &setting) {
        json::Object object = subject.keys;
        object.set("name", json::quoted(name)).set("args", json::list(arguments));
        if (const auto line = subject.lines.find(setting); line != subject.lines.end()) {
            object.set("source", json::quoted(line->second));
        }
        directives.push_back(object.text());
        return directives.size() - 1;
    }

    std::string expr_argument(const Expr &e) {
        return e.defined() ? json::list({json::quoted("expr"), std::to_string(nodes.add(e))})
                           : json::list({json::quoted("undefined")});
    }

    bool empty() const {
        return directives.empty();
    }

    std::string text() const {
        return json::Object().set("directives", json::list(directives)).set("nodes", nodes.text()).text();
    }

private:
    NodeList nodes;
    std::vector<std::string> directives;
};

} // namespace hldump::internal
