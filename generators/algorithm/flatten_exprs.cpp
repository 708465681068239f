#include "flatten_exprs.h"

#include <locale>
#include <sstream>

#include "../hooks/algorithm_nodes.h"
#include "json_text.h"

namespace hldump::internal {
namespace {

// What follows a node's operands.
std::string named(const std::string &name) {
    return ',' + json::quoted(name);
}

std::string named(const std::string &name, int number) {
    return named(name) + ',' + std::to_string(number);
}

std::string exact_text(double value) {
    std::ostringstream text;
    text.imbue(std::locale::classic());
    text.precision(17);
    text << value;
    return text.str();
}

// "sqrt" for sqrt_f32, and nothing for a function that is not Halide's own.
std::string math_function(const std::string &name) {
    static const std::set<std::string> known = {
        "acos",   "acosh",  "asin", "asinh", "atan",         "atan2",     "atanh",
        "ceil",   "cos",    "cosh", "exp",   "fast_inverse", "floor",     "fast_inverse_sqrt",
        "is_inf", "is_nan", "log",  "pow",   "round",        "is_finite", "sin",
        "sinh",   "sqrt",   "tan",  "tanh",  "trunc"};
    const size_t stem = std::min(name.rfind('_'), name.size());
    const std::string suffix = name.substr(stem);
    const bool typed = suffix == "_f16" || suffix == "_f32" || suffix == "_f64";
    return typed && known.count(name.substr(0, stem)) > 0 ? name.substr(0, stem) : "";
}

Expr as_unsigned(const Expr &e) {
    return e.type().is_uint() ? e : reinterpret(UInt(e.type().bits()), e);
}

// The mask says that the bits above are dropped on purpose.
Expr spell_extract_bits(const Call *call) {
    const Type bits = UInt(call->type.bits());
    const Expr shifted = as_unsigned(call->args[0]) >> call->args[1];
    const Expr masked = bits.bits() < shifted.type().bits() ? shifted & cast(shifted.type(), bits.max()) : shifted;
    return reinterpret(call->type, cast(bits, masked));
}

Expr spell_concat_bits(const Call *call) {
    const Type bits = UInt(call->type.bits());
    Expr result = make_zero(bits);
    int shift = 0;
    for (const Expr &part : call->args) {
        result = result | cast(bits, as_unsigned(part)) << std::exchange(shift, shift + part.type().bits());
    }
    return reinterpret(call->type, result);
}

} // namespace

std::string name_of_type(const Type &type) {
    if (type.is_bool() || type.is_handle()) {
        return type.is_bool() ? "bool" : "handle";
    }
    const char *kind = type.is_bfloat() ? "bfloat" : type.is_float() ? "float" : type.is_int() ? "int" : "uint";
    return kind + std::to_string(type.bits());
}

int NodeList::add(const Expr &e) {
    if (const auto known = position_of_expr.find(e); known != position_of_expr.end()) {
        return known->second;
    }
    const int position = flatten(e);
    position_of_expr.emplace(e, position);
    return position;
}

void NodeList::choose_alternative(size_t index) {
    alternative = index;
    position_of_expr.clear();
}

std::string NodeList::text() const {
    return json::list(nodes);
}

int NodeList::node(const std::string &op, const Type &type, const std::vector<int> &operands, const std::string &rest) {
    const std::string text = '[' + json::quoted(op) + ',' + json::quoted(name_of_type(type)) + ',' +
                             json::list(operands, [](int operand) { return std::to_string(operand); }) + rest + ']';
    const auto [place, is_new] = position_of_text.emplace(text, int(nodes.size()));
    if (is_new) {
        nodes.push_back(text);
    }
    return place->second;
}

int NodeList::operation(const std::string &op, const Type &type, const std::vector<Expr> &operands,
                        const std::string &rest) {
    std::vector<int> positions;
    for (const Expr &operand : operands) {
        if (!operand.type().is_handle()) {
            positions.push_back(add(operand));
        }
    }
    return node(op, type, positions, rest);
}

template<typename T>
int NodeList::flatten_binary(const char *op, const Expr &e, const std::string &rest) {
    return operation(op, e.type(), {e.as<T>()->a, e.as<T>()->b}, rest);
}

int NodeList::flatten(const Expr &e, const std::string &rest) {
    const Type &type = e.type();
    const Expr reinterpreted = reinterpreted_by(e);
    const Expr converted = e.as<Cast>() != nullptr ? e.as<Cast>()->value : reinterpreted;
    if (type.is_handle() || (converted.defined() && converted.type().is_handle())) {
        return node("extern", type, {}, named("a pointer"));
    }
    if (converted.defined()) {
        return operation(reinterpreted.defined() ? "reinterpret" : "cast", type, {converted});
    }
    switch (e.node_type()) {
    case IRNodeType::IntImm:
        return node("const", type, {}, named(std::to_string(e.as<IntImm>()->value)));
    case IRNodeType::UIntImm:
        return node("const", type, {}, named(std::to_string(e.as<UIntImm>()->value)));
    case IRNodeType::FloatImm:
        return node("const", type, {}, named(exact_text(e.as<FloatImm>()->value)));
    case IRNodeType::Variable:
        return flatten_variable(e.as<Variable>());
    case IRNodeType::Add:
        return flatten_binary<Add>("add", e, rest);
    case IRNodeType::Sub:
        return flatten_binary<Sub>("sub", e, rest);
    case IRNodeType::Mul:
        return flatten_binary<Mul>("mul", e, rest);
    case IRNodeType::Div:
        return flatten_binary<Div>("div", e, rest);
    case IRNodeType::Mod:
        return flatten_binary<Mod>("mod", e, rest);
    case IRNodeType::Min:
        return flatten_binary<Min>("min", e, rest);
    case IRNodeType::Max:
        return flatten_binary<Max>("max", e, rest);
    case IRNodeType::EQ:
        return flatten_binary<EQ>("eq", e, rest);
    case IRNodeType::NE:
        return flatten_binary<NE>("ne", e, rest);
    case IRNodeType::LT:
        return flatten_binary<LT>("lt", e, rest);
    case IRNodeType::LE:
        return flatten_binary<LE>("le", e, rest);
    case IRNodeType::GT:
        return flatten_binary<GT>("gt", e, rest);
    case IRNodeType::GE:
        return flatten_binary<GE>("ge", e, rest);
    case IRNodeType::And:
        return flatten_binary<And>("and", e, rest);
    case IRNodeType::Or:
        return flatten_binary<Or>("or", e, rest);
    case IRNodeType::Not:
        return operation("not", type, {e.as<Not>()->a});
    case IRNodeType::Select: {
        const auto *choice = e.as<Select>();
        return operation("select", type, {choice->condition, choice->true_value, choice->false_value});
    }
    case IRNodeType::Let:
        return flatten_let(e.as<Let>());
    case IRNodeType::Call:
        return flatten_call(e.as<Call>());
    default:
        return node("extern", type, {}, named("an Expr that the front end does not make"));
    }
}

int NodeList::flatten_let(const Let *let) {
    const int value = add(let->value);
    // An Expr that was flattened while the name meant something else must be flattened again.
    const auto bind = [&](int position) {
        bindings[let->name] = position;
        if (std::exchange(earlier_bindings.emplace(let->name, position).first->second, position) != position) {
            position_of_expr.clear();
        }
    };
    const auto shadowed = bindings.find(let->name);
    const int outer = shadowed == bindings.end() ? -1 : shadowed->second;
    bind(value);
    const int body = add(let->body);
    if (outer >= 0) {
        bind(outer);
    } else {
        bindings.erase(let->name);
    }
    return body;
}

int NodeList::flatten_variable(const Variable *variable) {
    if (const auto bound = bindings.find(variable->name); bound != bindings.end()) {
        return bound->second;
    }
    const bool of_buffer = variable->param.defined() ? variable->param.is_buffer() : variable->image.defined();
    if (!of_buffer) {
        return node(variable->param.defined() ? "param" : "var", variable->type, {}, named(variable->name));
    }
    const std::string buffer = variable->param.defined() ? variable->param.name() : variable->image.name();
    const int rank = variable->param.defined() ? variable->param.dimensions() : variable->image.dimensions();
    for (const std::string field : {"min", "extent", "stride"}) {
        for (int d = 0; d < rank; d++) {
            if (ends_with(variable->name, '.' + field + '.' + std::to_string(d))) {
                return node(field + "_of", variable->type, {}, named(buffer, d));
            }
        }
    }
    return node("extern", variable->type, {}, named(variable->name));
}

int NodeList::flatten_call(const Call *call) {
    switch (call->call_type) {
    case Call::Halide:
        funcs_read.emplace(call->name, call->func);
        return operation("read", call->type, call->args, named(call->name, call->value_index));
    case Call::Image:
        return operation("input", call->type, call->args, named(call->name));
    case Call::Intrinsic:
    case Call::PureIntrinsic:
        return flatten_intrinsic(call);
    default:
        break;
    }
    if (const std::string op = math_function(call->name); !op.empty()) {
        return operation(op, call->type, call->args);
    }
    if (call->name == "nan_f32" || call->name == "inf_f32" || call->name == "neg_inf_f32") {
        return node("const", call->type, {}, named(call->name == "neg_inf_f32" ? "-inf" : call->name.substr(0, 3)));
    }
    return operation("extern", call->type, call->args, named(call->name));
}

// By name, because each version of Halide has a different set.
int NodeList::flatten_intrinsic(const Call *call) {
    const std::string &name = call->name;
    asks_about_target |= starts_with(name, "target_");
    if (name == "promise_clamped" || name == "return_second") {
        return add(call->args[name == "return_second" ? 1 : 0]);
    }
    if (name == "require") {
        // Halide adds the `likely`.
        const Call *hint = Call::as_intrinsic(call->args[0], {Call::likely});
        return operation(name, call->type, {hint != nullptr ? hint->args[0] : call->args[0], call->args[1]});
    }
    if (name == "memoize_expr") {
        return operation("memoize_tag", call->type, call->args);
    }
    // Before Halide 21, it is around each operation. From then on, each has a strict twin.
    if (name == "strict_float") {
        return flatten(call->args[0], named("strict"));
    }
    if (name == "scatter_gather") {
        gathered = std::max(gathered, call->args.size());
        return add(call->args[std::min(alternative, call->args.size() - 1)]);
    }
    if (name == "extract_bits" || name == "concat_bits") {
        return add(name == "extract_bits" ? spell_extract_bits(call) : spell_concat_bits(call));
    }
    if (name == "if_then_else" && call->args.size() == 3) {
        return operation("select", call->type, call->args);
    }
    if (starts_with(name, "strict_")) {
        return operation(name.substr(name.find('_') + 1), call->type, call->args, named("strict"));
    }
    return operation(name, call->type, call->args);
}

} // namespace hldump::internal
