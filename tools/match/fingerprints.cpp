#include "match/fingerprints.h"

#include <algorithm>

namespace hldump::tool {
namespace {

using ir::Definition;
using ir::Node;
using ir::NodeId;
using ir::Op;

void add_features(const std::vector<Definition> &definitions, Features &features) {
    for (const Definition &definition : definitions) {
        const Features own = features_of(definition);
        features.insert(features.end(), own.begin(), own.end());
    }
}

} // namespace

Fingerprint mixed(Fingerprint seed, uint64_t more) {
    uint64_t bits = (seed ^ seed >> 31) * 0x9e3779b97f4a7c15 + more + 1;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    return bits ^ bits >> 27;
}

Fingerprint of_text(const std::string &text) {
    return std::hash<std::string>()(text);
}

std::vector<Fingerprint> node_fingerprints(const Definition &definition,
                                           const std::function<Fingerprint(const Node &)> &referent) {
    std::vector<Fingerprint> prints;
    for (const Node &node : definition.nodes) {
        Fingerprint print = mixed(mixed(static_cast<uint64_t>(node.op), static_cast<uint64_t>(node.type)), node.number);
        if (node.op == Op::constant || node.op == Op::unknown) {
            print = mixed(print, node.op == Op::constant ? node.value.bits : of_text(node.name));
        } else if (node.op >= Op::param && node.op <= Op::input) {
            print = mixed(print, referent ? referent(node) : 0);
        }
        for (const NodeId operand : node.operands) {
            print = mixed(print, prints[operand]);
        }
        const std::optional<size_t> hinted = ir::hinted_operand(node.op);
        prints.push_back(hinted ? prints[node.operands[*hinted]] : print);
    }
    return prints;
}

Fingerprint whole_fingerprint(const Definition &definition, const std::vector<Fingerprint> &nodes) {
    Fingerprint print = definition.where ? nodes[*definition.where] : 0;
    for (const ir::RVar &rvar : definition.rdom) {
        print = mixed(mixed(print, nodes[rvar.min]), nodes[rvar.extent]);
    }
    for (const ir::Store &store : definition.stores) {
        for (const std::vector<NodeId> *list : {&store.at, &store.values}) {
            print = mixed(print, list->size());
            for (const NodeId id : *list) {
                print = mixed(print, nodes[id]);
            }
        }
    }
    return print;
}

Features features_of(const Definition &definition) {
    Features features = node_fingerprints(definition);
    for (const Node &node : definition.nodes) {
        features.push_back(static_cast<Fingerprint>(node.op));
    }
    std::sort(features.begin(), features.end());
    return features;
}

Features features_of(const ir::Func &func) {
    Features features = {of_text(func.extern_name)};
    add_features(func.definitions, features);
    std::sort(features.begin(), features.end());
    return features;
}

Features features_of(const ir::Algorithm &algorithm) {
    Features features;
    for (const ir::Func &func : algorithm.funcs) {
        if (func.wraps.empty()) {
            add_features(func.definitions, features);
        }
    }
    std::sort(features.begin(), features.end());
    return features;
}

double likeness(const Features &a, const Features &b) {
    Features shared;
    std::set_intersection(a.begin(), a.end(), b.begin(), b.end(), std::back_inserter(shared));
    return 2 * static_cast<double>(shared.size()) / static_cast<double>(std::max<size_t>(a.size() + b.size(), 1));
}

} // namespace hldump::tool
