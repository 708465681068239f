#include "describe_definition.h"

#include "flatten_exprs.h"

namespace hldump::internal {

DescribedDefinition describe_definition(const Definition &definition) {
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
    return {object, nodes.funcs_read};
}

} // namespace hldump::internal
