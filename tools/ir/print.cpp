#include "ir/print.h"

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "ir/types.h"

namespace hldump::tool::ir {
namespace {

std::string constant_text(Scalar value) {
    if (value.type == Type::boolean) {
        return value.bits != 0 ? "true" : "false";
    }
    std::string text = value.text();
    if (!is_real(value.type) || !std::isfinite(value.to_double())) {
        return text;
    }
    return text + (text.find_first_of(".e") == std::string::npos ? ".0" : "") + (value.type == Type::f64 ? "" : "f");
}

// Cuts a long text in the middle. A shared operand is spelled out each time, so the end may be out of reach.
class Printer {
public:
    Printer(const Algorithm &algorithm, const Definition &definition, size_t length)
        : algorithm_(algorithm), definition_(definition), length_(length), reach_(std::max<size_t>(length, 4096)) {
    }

    Printer &operator<<(std::string_view text) {
        text_ += text;
        return *this;
    }

    Printer &operator<<(NodeId id) {
        print(id, 0);
        return *this;
    }

    Printer &operator<<(const std::vector<NodeId> &list) {
        for (size_t i = 0; i < list.size() && text_.size() <= reach_; i++) {
            *this << (i == 0 ? "" : ", ") << list[i];
        }
        return *this;
    }

    std::string text() const {
        if (text_.size() <= length_) {
            return text_;
        }
        const size_t tail = text_.size() <= reach_ ? length_ / 2 : 0;
        return text_.substr(0, character_at(length_ - tail)) + "..." + text_.substr(character_at(text_.size() - tail));
    }

private:
    // Where the character that has this byte begins.
    size_t character_at(size_t byte) const {
        while (byte > 0 && (text_[byte] & 0xc0) == 0x80) {
            byte--;
        }
        return byte;
    }

    void print(NodeId id, int context) {
        constexpr int max_depth = 200;
        if (text_.size() > reach_ || depth_ == max_depth) {
            *this << "...";
            return;
        }
        depth_++;
        const Node &node = definition_.nodes[id];
        const auto [form, symbol, precedence] = facts_of(node.op).notation;
        switch (form) {
        case Notation::Form::infix:
            *this << (precedence < context ? "(" : "");
            print(node.operands[0], precedence);
            *this << " " << symbol << " ";
            print(node.operands[1], precedence + 1);
            *this << (precedence < context ? ")" : "");
            break;
        case Notation::Form::prefix:
            *this << symbol;
            print(node.operands[0], precedence);
            break;
        case Notation::Form::call:
            *this << facts_of(node.op).name << "(" << node.operands << ")";
            break;
        case Notation::Form::typed_call:
            *this << facts_of(node.op).name << "<" << name_of(node.type) << ">(" << node.operands << ")";
            break;
        case Notation::Form::own:
            print_in_own_way(node);
            break;
        }
        depth_--;
    }

    void print_in_own_way(const Node &node) {
        const std::string_view op = facts_of(node.op).name;
        switch (node.op) {
        case Op::constant:
            *this << constant_text(node.value);
            return;
        case Op::var:
        case Op::param:
            *this << node.name;
            return;
        case Op::min_of:
        case Op::extent_of:
        case Op::stride_of:
            *this << fmt::format("{}.dim({}).{}()", node.name, node.number, op.substr(0, op.find('_')));
            return;
        case Op::read:
        case Op::input:
        case Op::unknown:
            *this << node.name << "(" << node.operands << ")";
            if (node.op == Op::read && algorithm_.funcs[node.func].types.size() > 1) {
                *this << fmt::format("[{}]", node.number);
            }
            return;
        case Op::cast:
            *this << name_of(node.type);
            break;
        case Op::max:
            if (const Node &inner = definition_.nodes[node.operands[0]]; inner.op == Op::min) {
                *this << "clamp(" << std::vector{inner.operands[0], node.operands[1], inner.operands[1]} << ")";
                return;
            }
            [[fallthrough]];
        default:
            *this << op;
        }
        *this << "(" << node.operands << ")";
    }

    const Algorithm &algorithm_;
    const Definition &definition_;
    size_t length_, reach_;
    std::string text_;
    int depth_ = 0;
};

// The nearest Funcs with names in one direction, and with `producers` the inputs too.
std::string nearest_names(const Algorithm &algorithm, FuncId start, std::vector<FuncId> Func::*direction) {
    constexpr size_t max_names = 4, max_visited = 256;
    std::vector<std::string> names;
    std::vector<FuncId> queue = {start};
    std::set<FuncId> seen;
    const auto note = [&](const std::string &name) {
        if (std::find(names.begin(), names.end(), name) == names.end()) {
            names.push_back(name);
        }
    };
    for (size_t i = 0; i < std::min(queue.size(), max_visited) && names.size() <= max_names; i++) {
        const Func &func = algorithm.funcs[queue[i]];
        if (i > 0 && (!is_unnamed(func) || (func.output && direction == &Func::consumers))) {
            note(func.name);
            continue;
        }
        if (direction == &Func::producers) {
            std::for_each(func.inputs.begin(), func.inputs.end(), note);
        }
        std::copy_if((func.*direction).begin(), (func.*direction).end(), std::back_inserter(queue),
                     [&](FuncId next) { return seen.insert(next).second; });
    }
    if (names.size() > max_names) {
        names.resize(max_names);
        names.emplace_back("...");
    }
    return fmt::format("{}", fmt::join(names, ", "));
}

} // namespace

std::string expression_text(const Algorithm &algorithm, const Definition &definition, NodeId node, size_t length) {
    return (Printer(algorithm, definition, length) << node).text();
}

std::string definition_text(const Algorithm &algorithm, FuncId id, size_t index, size_t length) {
    const Func &func = algorithm.funcs[id];
    const Definition &definition = func.definitions[index];
    Printer printer(algorithm, definition, length);
    const bool is_tuple = func.types.size() > 1;
    for (const Store &store : definition.stores) {
        printer << (&store == definition.stores.data() ? "" : ", ") << func.name << "(" << store.at
                << ") = " << (is_tuple ? "{" : "") << store.values << (is_tuple ? "}" : "");
    }
    for (const RVar &rvar : definition.rdom) {
        printer << (&rvar == definition.rdom.data() ? " for " : ", ") << rvar.name << " in RDom("
                << std::vector{rvar.min, rvar.extent} << ")";
    }
    if (definition.where) {
        printer << " where " << *definition.where;
    }
    return printer.text();
}

std::string summary_text(const Algorithm &algorithm, FuncId id, size_t length) {
    const Func &func = algorithm.funcs[id];
    if (func.definitions.empty()) {
        return func.extern_name.empty() ? "a Func of pointers, or of too many dimensions"
                                        : "the extern stage " + func.extern_name;
    }
    return !func.wraps.empty() ? "a copy of " + func.wraps
                               : definition_text(algorithm, id, func.definitions.size() - 1, length);
}

std::string neighbours_text(const Algorithm &algorithm, FuncId func) {
    const std::string before = nearest_names(algorithm, func, &Func::producers);
    const std::string after = nearest_names(algorithm, func, &Func::consumers);
    return (before.empty() ? "" : "made from " + before) + (before.empty() || after.empty() ? "" : "; ") +
           (after.empty() ? "" : "used by " + after);
}

bool is_unnamed(const Func &func) {
    static const std::set<std::string, std::less<>> made_up = {"f",
                                                               "sum",
                                                               "product",
                                                               "minimum",
                                                               "maximum",
                                                               "argmin",
                                                               "argmax",
                                                               "lambda",
                                                               "saturating_sum",
                                                               "repeat_edge",
                                                               "repeat_image",
                                                               "mirror_image",
                                                               "mirror_interior",
                                                               "constant_exterior"};
    const std::string_view name = std::string_view(func.name).substr(0, func.name.find('$'));
    const std::string_view stem = name.substr(0, name.find_last_not_of("0123456789_") + 1);
    // An ImageParam is read through a Func of its name with "_im" added.
    const bool stands_for_input = func.inputs.size() == 1 && name == func.inputs[0] + "_im";
    return stands_for_input || (made_up.count(stem) != 0 && name != "f");
}

} // namespace hldump::tool::ir
