#include "viewer/model/graph.h"

#include "core/text.h"
#include "ir/print.h"
#include "ir/print_schedule.h"
#include "recording/source_lines.h"
#include "viewer/parcel.h"

namespace hldump::tool {
namespace {

constexpr size_t max_definition_length = 2000;

// "blur" for "blur$3" and "blur_3".
std::string name_stem(const std::string &name) {
    const size_t last = name.find_last_not_of("0123456789_$");
    return last == std::string::npos ? name : name.substr(0, last + 1);
}

Json func_json(const ir::Algorithm &algorithm, ir::FuncId id, const std::map<std::string, size_t> &inputs) {
    const ir::Func &func = algorithm.funcs[id];
    std::vector<size_t> producers(func.producers.begin(), func.producers.end());
    for (const std::string &input : func.inputs) {
        producers.push_back(inputs.at(input));
    }
    Json definitions = Json::array();
    for (size_t i = 0; i < std::max<size_t>(func.definitions.size(), 1); i++) {
        const std::string source = source_of(func, i);
        const std::string text = func.definitions.empty() ? summary_text(algorithm, id)
                                                          : definition_text(algorithm, id, i, max_definition_length);
        definitions.push_back({{"text", printable(text)},
                               {"source", printable(source)},
                               {"line", printable(source_text(algorithm, source))}});
    }
    // A name that Halide made up says nothing of which Funcs belong together.
    const std::string variable = variable_of(algorithm, id), source = source_of(func);
    const std::string stem = name_stem(variable.empty() ? func.name : variable.substr(0, variable.find('[')));
    const std::string family = !func.stands_for.empty() ? ""
                               : !source.empty()        ? source + ' ' + stem
                               : is_unnamed(func)       ? ""
                                                        : stem;
    return {{"short", printable(variable.empty() ? func.name : fmt::format("{} {}", func.name, variable))},
            {"title", printable(labelled(algorithm, id, func.name) + ": " + summary_text(algorithm, id))},
            {"stem", printable(variable.empty() && stem == "f" && !source.empty() ? func_hint(algorithm, id) : stem)},
            {"family", printable(family)},
            {"kind", func.inlined ? "inlined" : "stored"},
            {"output", func.output},
            {"standsFor", func.stands_for.empty() ? Json() : Json(inputs.at(func.stands_for))},
            {"producers", producers},
            {"schedule", printable(schedule_text(algorithm, id))},
            {"definitions", definitions}};
}

} // namespace

std::string func_hint(const ir::Algorithm &algorithm, ir::FuncId func) {
    const std::string variable = variable_of(algorithm, func), source = source_of(algorithm.funcs[func]);
    return !variable.empty() || source.empty() || !is_unnamed(algorithm.funcs[func])
               ? variable
               : "line " + source.substr(source.rfind(':') + 1);
}

std::map<std::string, size_t> input_nodes(const ir::Algorithm &algorithm) {
    std::map<std::string, size_t> nodes;
    for (const ir::Func &func : algorithm.funcs) {
        for (const std::string &input : func.inputs) {
            nodes.try_emplace(input, algorithm.funcs.size() + nodes.size());
        }
    }
    return nodes;
}

std::string algorithm_parcel(const ir::Algorithm &algorithm) {
    const std::map<std::string, size_t> inputs = input_nodes(algorithm);
    Json nodes = Json::array();
    for (ir::FuncId id = 0; id < algorithm.funcs.size(); id++) {
        nodes.push_back(func_json(algorithm, id, inputs));
    }
    for (const auto &[name, node] : inputs) {
        nodes[node] = {{"short", printable(name)},
                       {"title", "The input " + printable(name)},
                       {"kind", "input"},
                       {"standsFor", nullptr},
                       {"producers", Json::array()},
                       {"definitions", Json::array()}};
    }
    return text_parcel(nodes.dump(-1, ' ', false, Json::error_handler_t::replace));
}

} // namespace hldump::tool
