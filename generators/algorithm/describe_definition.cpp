#include "describe_definition.h"

#include "flatten_exprs.h"

namespace hldump::internal {

std::vector<Definition> all_definitions_of(const Function &function) {
    std::vector<Definition> definitions = function.updates();
    if (function.has_pure_definition()) {
        definitions.insert(definitions.begin(), function.definition());
    }
    return definitions;
}

DescribedDefinition describe_definition(const Definition &definition, std::map<std::string, FunctionPtr> *called) {
    NodeList nodes;
    const auto position = [&](const Expr &e) { return std::to_string(nodes.add(e)); };
    json::Object object;
    if (const std::vector<ReductionVariable> &rvars = definition.schedule().rvars(); !rvars.empty()) {
        object.set("rdom", json::list(rvars, [&](const ReductionVariable &rvar) {
                       return json::list({json::quoted(rvar.var), position(rvar.min), position(rvar.extent)});
                   }));
    }
    if (definition.predicate().defined() && !is_const_one(definition.predicate())) {
        object.set("where", position(definition.predicate()));
    }
    std::vector<std::string> stores;
    while (stores.size() < nodes.gathered) {
        nodes.choose_alternative(stores.size());
        json::Object store;
        store.set("at", json::list(definition.args(), position));
        store.set("values", json::list(definition.values(), position));
        stores.push_back(store.text());
    }
    object.set("stores", json::list(stores)).set("nodes", nodes.text());
    DescribedDefinition described = {object, {}, nodes.asks_about_target};
    for (const auto &[name, callee] : nodes.funcs_read) {
        described.funcs_read.insert(name);
    }
    if (called != nullptr) {
        *called = std::move(nodes.funcs_read);
    }
    return described;
}

} // namespace hldump::internal
