#include "diagnose/diff/definition_change.h"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "ir/print.h"
#include "recording/source_lines.h"

namespace hldump::tool {
namespace {

using ir::Definition;
using ir::FuncId;
using ir::Node;
using ir::NodeId;
using ir::Op;

constexpr size_t max_change_length = 20'000, max_parts = 4;

// Its coordinates and values, its RDom's bounds and its predicate.
template<typename SomeDefinition>
auto roots_of(SomeDefinition &definition) {
    std::vector<decltype(definition.stores[0].at.data())> roots;
    for (auto &store : definition.stores) {
        for (auto *list : {&store.at, &store.values}) {
            std::transform(list->begin(), list->end(), std::back_inserter(roots), [](auto &id) { return &id; });
        }
    }
    for (auto &rvar : definition.rdom) {
        roots.insert(roots.end(), {&rvar.min, &rvar.extent});
    }
    if (definition.where) {
        roots.push_back(&*definition.where);
    }
    return roots;
}

// Which root, and then which operand at each level. It is the same on both sides.
using Route = std::vector<size_t>;

class RouteFinder {
public:
    RouteFinder(const Correspondence &funcs, FuncId a, size_t index_a, FuncId b, size_t index_b)
        : a_(funcs.algorithm(side_a).funcs[a].definitions[index_a]),
          b_(funcs.algorithm(side_b).funcs[b].definitions[index_b]), prints_a_(funcs.fingerprints(side_a, a, index_a)),
          prints_b_(funcs.fingerprints(side_b, b, index_b)) {
    }

    std::vector<Route> find() {
        const auto a = roots_of(a_), b = roots_of(b_);
        for (size_t i = 0; i < std::min(a.size(), b.size()); i++) {
            descend(*a[i], *b[i], {i});
        }
        return std::move(routes_);
    }

private:
    void descend(NodeId in_a, NodeId in_b, const Route &route) {
        constexpr size_t max_depth = 200;
        if (prints_a_[in_a] == prints_b_[in_b] || routes_.size() == max_parts || !seen_.insert({in_a, in_b}).second) {
            return;
        }
        const Node &a = a_.nodes[in_a], &b = b_.nodes[in_b];
        const auto is_same = [&](NodeId x, NodeId y) { return prints_a_[x] == prints_b_[y]; };
        if (a.op != b.op || a.operands.size() != b.operands.size() || route.size() == max_depth ||
            std::equal(a.operands.begin(), a.operands.end(), b.operands.begin(), is_same)) {
            return routes_.push_back(route);
        }
        for (size_t i = 0; i < a.operands.size(); i++) {
            Route longer = route;
            longer.push_back(i);
            descend(a.operands[i], b.operands[i], longer);
        }
    }

    const Definition &a_, &b_;
    const std::vector<Fingerprint> prints_a_, prints_b_;
    std::set<std::pair<NodeId, NodeId>> seen_;
    std::vector<Route> routes_;
};

// Prints the definition with a blot in place of the part, and sees where the two texts part ways.
std::optional<std::pair<size_t, size_t>> locate(ir::Algorithm algorithm, FuncId func, size_t index, const Route &route,
                                                const std::string &whole) {
    Definition &definition = algorithm.funcs[func].definitions[index];
    definition.nodes.reserve(definition.nodes.size() + route.size());
    NodeId *slot = roots_of(definition)[route[0]];
    // Other uses of a shared node must stay as they are.
    for (size_t i = 0; i < route.size(); i++) {
        slot = i == 0 ? slot : &definition.nodes.back().operands[route[i]];
        definition.nodes.push_back(definition.nodes[*slot]);
        *slot = static_cast<NodeId>(definition.nodes.size() - 1);
    }
    const std::string part = expression_text(algorithm, definition, *slot, max_change_length);
    definition.nodes.back().op = Op::var;
    definition.nodes.back().name = "\1";
    const std::string blotted = definition_text(algorithm, func, index, max_change_length);
    const size_t blot = blotted.find('\1'), start = whole.find(part, blot);
    return start != std::string::npos && start <= blot + 1 ? std::optional(std::pair(start, part.size()))
                                                           : std::nullopt;
}

// Keeps what is near the first part.
void shorten(DefinitionVersion &version) {
    constexpr size_t length = ir::usual_length, before = 60;
    std::string &text = version.expression;
    if (text.size() <= length) {
        return;
    }
    const size_t first = version.parts.empty() ? 0 : version.parts[0].first;
    const size_t begin = first < length - before ? 0 : text.rfind(' ', first - before) + 1;
    const size_t end = std::min(text.find(' ', begin + length), text.size());
    const std::string lead = begin == 0 ? "" : "... ";
    text = lead + text.substr(begin, end - begin) + (end == text.size() ? "" : " ...");
    for (auto [start, size] : std::exchange(version.parts, {})) {
        if (start >= begin && start < end) {
            version.parts.emplace_back(start - begin + lead.size(), std::min(size, end - start));
        }
    }
}

std::vector<std::string> own_funcs_of(const Correspondence &funcs, Side side, const Definition &definition) {
    constexpr size_t max_listed = 4;
    const ir::Algorithm &algorithm = funcs.algorithm(side);
    std::set<FuncId, std::greater<>> open;
    for (const Node &node : definition.nodes) {
        if (node.op == Op::read) {
            open.insert(node.func);
        }
    }
    std::vector<std::string> texts;
    for (const FuncId id : open) {
        const ir::Func &func = algorithm.funcs[id];
        if (!funcs.counterpart(side, id) && texts.size() < max_listed) {
            open.insert(func.producers.begin(), func.producers.end());
            if (!is_copy(func)) {
                texts.push_back(summary_text(algorithm, id));
            }
        }
    }
    return texts;
}

bool is_retyped(const Correspondence &funcs, Side side, FuncId id) {
    const std::optional<FuncId> other = funcs.counterpart(side, id);
    return other && funcs.algorithm(side).funcs[id].types != funcs.algorithm(other_than(side)).funcs[*other].types;
}

// Halide adds and drops casts to suit the types, so they are passed over.
bool is_alike_but_for_types(const Correspondence &funcs, const Definition &a, const Definition &b) {
    const auto uncast = [](const Definition &definition, NodeId id) {
        while (definition.nodes[id].op == Op::cast) {
            id = definition.nodes[id].operands[0];
        }
        return &definition.nodes[id];
    };
    const auto roots_a = roots_of(a), roots_b = roots_of(b);
    std::set<std::pair<NodeId, NodeId>, std::greater<>> open;
    for (size_t i = 0; i < std::min(roots_a.size(), roots_b.size()); i++) {
        open.emplace(*roots_a[i], *roots_b[i]);
    }
    // Operands come before their users, so they are added behind the pair at hand.
    for (const auto &[in_a, in_b] : open) {
        const Node &x = *uncast(a, in_a), &y = *uncast(b, in_b);
        if (x.op != y.op || x.operands.size() != y.operands.size() || x.number != y.number ||
            (x.op == Op::constant && x.value.to_double() != y.value.to_double()) ||
            (x.op == Op::read && funcs.counterpart(side_a, x.func) != y.func)) {
            return false;
        }
        for (size_t i = 0; i < x.operands.size(); i++) {
            open.emplace(x.operands[i], y.operands[i]);
        }
    }
    return roots_a.size() == roots_b.size();
}

// The text of an expression does not show types. An argument of another type has no counterpart.
void add_types(const Correspondence &funcs, Side side, const Definition &definition, std::vector<std::string> &texts) {
    for (const Node &node : definition.nodes) {
        const bool is_argument = node.op == Op::input || node.op == Op::param;
        if (is_argument ? funcs.arguments(side).count(node.name) == 0
                        : node.op == Op::read && is_retyped(funcs, side, node.func)) {
            const std::string text = fmt::format(
                "{} is {}", is_argument ? node.name : funcs.algorithm(side).funcs[node.func].stage_name(node.number),
                name_of(node.type));
            if (std::find(texts.begin(), texts.end(), text) == texts.end()) {
                texts.push_back(text);
            }
        }
    }
}

} // namespace

std::optional<FuncId> retyped_producer(const Correspondence &funcs, FuncId in_a, const DefinitionPair &pair) {
    const auto [index_a, index_b] = pair.index;
    const std::vector<Definition> &a = funcs.algorithm(side_a).funcs[in_a].definitions;
    const std::vector<Definition> &b =
        funcs.algorithm(side_b).funcs[funcs.counterpart(side_a, in_a).value()].definitions;
    if (!index_a || !index_b || !is_alike_but_for_types(funcs, a[*index_a], b[*index_b])) {
        return std::nullopt;
    }
    for (const Node &node : a[*index_a].nodes) {
        if (node.op == Op::read && is_retyped(funcs, side_a, node.func)) {
            return node.func;
        }
    }
    return std::nullopt;
}

DefinitionChange describe_change(const Correspondence &funcs, FuncId in_a, const DefinitionPair &pair) {
    const FuncId ids[] = {in_a, funcs.counterpart(side_a, in_a).value()};
    const auto [index_a, index_b] = pair.index;
    const std::vector<Route> routes = index_a && index_b && !funcs.is_factored(in_a, pair)
                                          ? RouteFinder(funcs, ids[side_a], *index_a, ids[side_b], *index_b).find()
                                          : std::vector<Route>();
    DefinitionChange change;
    for (const Side side : {side_a, side_b}) {
        const ir::Algorithm &algorithm = funcs.algorithm(side);
        const ir::Func &func = algorithm.funcs[ids[side]];
        DefinitionVersion &version = change[side];
        if (!pair.index[side]) {
            version.expression = func.definitions.empty() ? summary_text(algorithm, ids[side]) : "";
            continue;
        }
        const size_t index = pair.count[side] - 1;
        version.expression = definition_text(algorithm, ids[side], index, max_change_length);
        for (const Route &route : routes) {
            if (const auto part = locate(algorithm, ids[side], index, route, version.expression)) {
                version.parts.push_back(*part);
            }
        }
        std::sort(version.parts.begin(), version.parts.end());
        shorten(version);
        version.source = quoted_source(algorithm, func.definitions[index].source);
        version.own_funcs = own_funcs_of(funcs, side, func.definitions[index]);
        add_types(funcs, side, func.definitions[index], version.own_funcs);
    }
    return change;
}

} // namespace hldump::tool
