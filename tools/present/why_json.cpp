#include "present/why_json.h"

namespace hldump::tool {
namespace {

Json optional_json(const std::optional<Scalar> &value) {
    return value ? json_number(*value) : Json();
}

Json optional_json(const std::string &text) {
    return text.empty() ? Json() : Json(text);
}

template<typename T, typename Convert>
Json list_json(const std::vector<T> &items, const Convert &convert) {
    Json list = Json::array();
    std::transform(items.begin(), items.end(), std::back_inserter(list), convert);
    return list;
}

Json named_json(const eval::NamedValue &value) {
    return {{"name", value.name}, {"value", value.value}};
}

Json value_json(const WhyValue &value) {
    return {{"stage", value.stage},
            {"coord", value.coord},
            {"value", optional_json(value.value)},
            {"value_b", optional_json(value.value_b)},
            {"state", value.state},
            {"iteration", value.iteration ? Json(*value.iteration) : Json()},
            {"provenance", name_of(value.provenance)},
            {"label", optional_json(value.label)}};
}

Json read_json(const WhyRead &read) {
    Json entry = value_json(read);
    entry.update({{"used", read.is_used}, {"followed", read.is_followed}});
    return entry;
}

Json write_json(const WhyWrite &write) {
    return {{"iteration", write.iteration}, {"value", optional_json(write.value)}};
}

Json reduction_json(const WhyReduction &reduction) {
    return {{"rvars", reduction.rvars},
            {"scatter", reduction.is_scatter},
            {"count", reduction.count},
            {"writes", list_json(reduction.writes, write_json)},
            {"largest", list_json(reduction.largest, write_json)},
            {"first_wrong", reduction.first_wrong ? write_json(*reduction.first_wrong) : Json()}};
}

Json step_json(const WhyStep &step) {
    Json entry = value_json(step);
    entry.update({{"update", step.update ? Json(*step.update) : Json()},
                  {"source", optional_json(step.source)},
                  {"source_line", optional_json(step.source_line)},
                  {"definition", optional_json(step.definition)},
                  {"working", optional_json(step.working)},
                  {"rvars", list_json(step.rvars, named_json)},
                  {"result", optional_json(step.result)},
                  {"reduction", step.reduction ? reduction_json(*step.reduction) : Json()},
                  {"skipped", step.skipped},
                  {"depth", step.depth},
                  {"reads", list_json(step.reads, read_json)}});
    return entry;
}

Json version_json(const DefinitionVersion &version) {
    const auto part_json = [&](std::pair<size_t, size_t> part) {
        return Json{{"start", part.first}, {"text", version.expression.substr(part.first, part.second)}};
    };
    return {{"expression", optional_json(version.expression)},
            {"parts", list_json(version.parts, part_json)},
            {"source", optional_json(version.source)},
            {"where", version.own_funcs}};
}

} // namespace

Json change_json(const DefinitionChange &change) {
    return {{"a", version_json(change[side_a])}, {"b", version_json(change[side_b])}};
}

Json why_json(const WhyResult &result) {
    const WhyOrigin &origin = result.origin;
    return {{"path", list_json(result.path, step_json)},
            {"origin",
             {{"kind", origin.kind},
              {"text", origin.text},
              {"expression", optional_json(origin.expression)},
              {"operands", list_json(origin.operands, named_json)},
              {"change", origin.change ? change_json(*origin.change) : Json()}}},
            {"tree", list_json(result.tree, step_json)},
            {"pipeline", optional_json(result.pipeline)},
            {"frame", result.frame},
            {"notes", result.notes}};
}

} // namespace hldump::tool
