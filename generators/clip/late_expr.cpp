#include "late_expr.h"

#include "../hooks/version_differences.h"

namespace hldump::internal {
namespace {

class UseArguments : public IRMutator {
public:
    bool possible = true;

private:
    Scope<> local;

    using IRMutator::visit;

    Expr visit(const Let *let) override {
        const ScopedBinding<> binding(local, let->name);
        return IRMutator::visit(let);
    }

    Expr visit(const Variable *variable) override {
        const auto &parameter = variable->param;
        if (parameter.defined() && parameter.is_buffer()) {
            if (const std::optional<BufferField> field = field_named_by(*variable)) {
                return buffer_field(parameter.name(), field->getter, field->dimension);
            }
            possible = false;
        } else if (!parameter.defined() && !local.contains(variable->name)) {
            possible &= starts_with(variable->name, own_prefix);
        }
        return variable;
    }

    // An input's element at fixed coordinates, which Halide's own bounds load too. An input that
    // this call does not use may lack it.
    static Expr load_input(const Call &call) {
        const std::string &name = call.param.defined() ? call.param.name() : call.image.name();
        Expr index = 0, is_there = reinterpret<uint64_t>(buffer_host(name)) != 0;
        for (int d = 0; d < int(call.args.size()); d++) {
            const Expr offset = call.args[d] - buffer_field(name, Call::buffer_get_min, d);
            is_there = is_there && offset >= 0 && offset < buffer_field(name, Call::buffer_get_extent, d);
            index += offset * buffer_field(name, Call::buffer_get_stride, d);
        }
        const std::string host = own_prefix + unique_name('t');
        const Type type = call.type.is_bool() ? UInt(8) : call.type;
        const Expr value = Let::make(host, buffer_host(name), make_load(type, host, index));
        return cast(call.type,
                    Call::make(type, Call::if_then_else, {is_there, value, make_zero(type)}, Call::PureIntrinsic));
    }

    Expr visit(const Call *call) override {
        const auto is_fixed = [](const Expr &coordinate) { return is_const(coordinate); };
        if (call->call_type == Call::Image && std::all_of(call->args.begin(), call->args.end(), is_fixed) &&
            (!call->type.is_float() || call->type.bits() > 16)) {
            return load_input(*call);
        }
        const auto is_any = [&](std::initializer_list<Call::IntrinsicOp> ops) {
            return std::any_of(ops.begin(), ops.end(), [&](Call::IntrinsicOp op) { return call->is_intrinsic(op); });
        };
        if (is_any({Call::likely, Call::likely_if_innermost, Call::promise_clamped, Call::unsafe_promise_clamped})) {
            return mutate(call->args[0]);
        }
        if (call->is_intrinsic(Call::return_second)) {
            return mutate(call->args[1]);
        }
        // Those that code generation can take as they are. By name, since versions have different ones.
        static const std::set<std::string> arithmetic = {"abs",
                                                         "absd",
                                                         "bitwise_and",
                                                         "bitwise_not",
                                                         "bitwise_or",
                                                         "bitwise_xor",
                                                         "div_round_to_zero",
                                                         "mod_round_to_zero",
                                                         "round",
                                                         "saturating_cast",
                                                         "shift_left",
                                                         "shift_right"};
        possible &= call->call_type == Call::PureExtern ||
                    (call->is_intrinsic() && (arithmetic.count(call->name) > 0 || starts_with(call->name, "strict_")));
        return IRMutator::visit(call);
    }
};

} // namespace

Expr Lets::bind(const Expr &value) {
    const auto *variable = value.as<Variable>();
    if (is_const(value) || (variable != nullptr && starts_with(variable->name, own_prefix))) {
        return value;
    }
    lets.emplace_back(own_prefix + unique_name('t'), value);
    return Variable::make(value.type(), lets.back().first);
}

Stmt Lets::around(Stmt body) const {
    for (auto let = lets.rbegin(); let != lets.rend(); ++let) {
        body = LetStmt::make(let->first, let->second, body);
    }
    return body;
}

Expr call_state() {
    return Variable::make(Handle(), call_name);
}

Expr is_capturing() {
    return reinterpret<uint64_t>(call_state()) != 0;
}

Expr buffer_host(const std::string &buffer) {
    return Call::make(Handle(), Call::buffer_get_host, {buffer_named(buffer)}, Call::Extern);
}

Expr buffer_field(const std::string &buffer, const char *field, int dimension) {
    return Call::make(Int(32), field, {buffer_named(buffer), dimension}, Call::Extern);
}

bool can_move(const Expr &e) {
    struct FindLoad : IRGraphVisitor {
        bool found = false;
        using IRGraphVisitor::visit;
        void visit(const Load * /*load*/) override {
            found = true;
        }
    } finder;
    e.accept(&finder);
    return !finder.found && is_pure(e);
}

Expr in_terms_of_arguments(const Expr &e) {
    UseArguments rewriter;
    const Expr result = mutated(rewriter, simplify(common_subexpression_elimination(e)));
    return rewriter.possible ? result : Expr();
}

} // namespace hldump::internal
