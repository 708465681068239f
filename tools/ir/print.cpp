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
    Printer(const Algorithm &algorithm, const Definition &definition, size_t length, std::vector<Path> parts = {})
        : algorithm_(algorithm), definition_(definition), parts_(std::move(parts)), length_(length),
          reach_(std::max<size_t>(length, 4096)) {
    }

    Printer &operator<<(std::string_view text) {
        text_ += text;
        return *this;
    }

    Printer &operator<<(const NodeId &id) {
        print(id, 0);
        return *this;
    }

    Printer &operator<<(const std::vector<NodeId> &list) {
        for (size_t i = 0; i < list.size() && text_.size() <= reach_; i++) {
            *this << (i == 0 ? "" : ", ") << list[i];
        }
        return *this;
    }

    Printed printed() const {
        if (text_.size() <= length_) {
            return {text_, spans_};
        }
        const size_t tail = text_.size() <= reach_ ? length_ / 2 : 0, head = character_at(length_ - tail);
        const auto is_cut = [&](auto span) { return span.first + span.second > head; };
        return {text_.substr(0, head) + "..." + text_.substr(character_at(text_.size() - tail)),
                {spans_.begin(), std::find_if(spans_.begin(), spans_.end(), is_cut)}};
    }

private:
    // Where the character that has this byte begins.
    size_t character_at(size_t byte) const {
        while (byte > 0 && (text_[byte] & 0xc0) == 0x80) {
            byte--;
        }
        return byte;
    }

    void print(const NodeId &id, int context) {
        constexpr size_t max_depth = 200;
        if (text_.size() > reach_ || path_.size() >= max_depth) {
            *this << "...";
            return;
        }
        const Node &node = definition_.nodes[id];
        const Notation &notation = facts_of(node.op).notation;
        const bool opens_strict = node.strict && !is_strict_;
        const bool is_bracketed =
            opens_strict || (notation.form == Notation::Form::infix && notation.precedence < context);
        *this << (opens_strict ? "strict_float" : "") << (is_bracketed ? "(" : "");
        is_strict_ |= opens_strict;
        path_.push_back(&id);
        const size_t start = text_.size();
        print_operation(node);
        if (std::find(parts_.begin(), parts_.end(), path_) != parts_.end()) {
            spans_.emplace_back(start, text_.size() - start);
        }
        path_.pop_back();
        is_strict_ &= !opens_strict;
        *this << (is_bracketed ? ")" : "");
    }

    void print_operation(const Node &node) {
        const auto [form, symbol, precedence] = facts_of(node.op).notation;
        switch (form) {
        case Notation::Form::infix:
            print(node.operands[0], precedence);
            *this << " " << symbol << " ";
            print(node.operands[1], precedence + 1);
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
    }

    void print_in_own_way(const Node &node) {
        const std::string_view op = facts_of(node.op).name;
        switch (node.op) {
        case Op::constant:
            *this << constant_text(node.value);
            return;
        case Op::var:
        case Op::param:
            *this << (node.op == Op::var ? variable_text(node.name) : node.name);
            return;
        case Op::min_of:
        case Op::extent_of:
        case Op::stride_of:
            *this << fmt::format("{}.dim({}).{}()", node.name, node.number, op.substr(0, op.find('_')));
            return;
        case Op::read:
        case Op::input:
        case Op::unknown: {
            const bool is_tuple = node.op == Op::read && algorithm_.funcs[node.func].types.size() > 1;
            *this << (is_tuple ? node.name : read_name(algorithm_, node)) << "(" << node.operands << ")";
            if (is_tuple) {
                *this << fmt::format("[{}]", node.number);
            }
            return;
        }
        case Op::cast:
            *this << name_of(node.type);
            break;
        case Op::max:
            if (const Node &inner = definition_.nodes[node.operands[0]]; inner.op == Op::min) {
                print_clamped("clamp(", node, inner.operands[0]);
                *this << ", " << node.operands[1];
                print_clamped(", ", node, inner.operands[1]);
                *this << ")";
                return;
            }
            [[fallthrough]];
        default:
            *this << op;
        }
        *this << "(" << node.operands << ")";
    }

    // An operand of the min within a clamp.
    void print_clamped(const char *lead, const Node &clamp, const NodeId &id) {
        path_.push_back(clamp.operands.data());
        *this << lead << id;
        path_.pop_back();
    }

    const Algorithm &algorithm_;
    const Definition &definition_;
    const std::vector<Path> parts_;
    size_t length_, reach_;
    std::string text_;
    std::vector<std::pair<size_t, size_t>> spans_;
    Path path_;
    bool is_strict_ = false;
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
    return (Printer(algorithm, definition, length) << node).printed().text;
}

Printed print_definition(const Algorithm &algorithm, FuncId id, size_t index, size_t length,
                         const std::vector<Path> &parts) {
    const Func &func = algorithm.funcs[id];
    const Definition &definition = func.definitions[index];
    Printer printer(algorithm, definition, length, parts);
    const bool is_tuple = func.types.size() > 1;
    for (const Store &store : definition.stores) {
        printer << (&store == definition.stores.data() ? "" : ", ") << func.name << "(" << store.at
                << ") = " << (is_tuple ? "{" : "") << store.values << (is_tuple ? "}" : "");
    }
    for (const RVar &rvar : definition.rdom) {
        printer << (&rvar == definition.rdom.data() ? " for " : ", ") << variable_text(rvar.name) << " in RDom("
                << rvar.min << ", " << rvar.extent << ")";
    }
    if (definition.where) {
        printer << " where " << *definition.where;
    }
    return printer.printed();
}

std::string variable_text(std::string name) {
    const size_t size = name.size();
    if (size > 2 && name[size - 2] == '$' && name.back() >= 'w' && name.back() <= 'z') {
        name[size - 2] = '.';
    }
    return name;
}

std::string read_name(const Algorithm &algorithm, const Node &node) {
    if (node.op != Op::read) {
        return node.name;
    }
    const Func &func = algorithm.funcs[node.func];
    return func.stands_for.empty() ? func.stage_name(node.number) : func.stands_for;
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
    return !func.stands_for.empty() || (made_up.count(stem) != 0 && name != "f");
}

} // namespace hldump::tool::ir
