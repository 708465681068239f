// Flattens Exprs into one list of nodes, in which each distinct operation appears once.
//
//     let t = x + 1 in f(t) * f(t)
//
// becomes
//
//     ["var","int32",[],"x"], ["const","int32",[],"1"], ["add","int32",[0,1]],
//     ["read","uint8",[2],"f",0], ["mul","uint8",[3,3]]
#pragma once

#include "../hooks/halide_version.h"

namespace hldump::internal {

// "uint8", "bfloat16", "bool" or "handle"
std::string name_of_type(const Type &type);

class NodeList {
public:
    // Returns the position of the Expr's node.
    int add(const Expr &e);

    // The most alternatives that a scatter or gather among the Exprs added so far has, or 1.
    size_t gathered = 1;
    // Makes each scatter and gather in the Exprs added from now on stand for one of its alternatives.
    void choose_alternative(size_t index);

    std::string text() const;
    std::map<std::string, FunctionPtr> funcs_read;
    bool asks_about_target = false;

private:
    std::vector<std::string> nodes;
    std::map<std::string, int> position_of_text;
    std::map<Expr, int, ExprCompare> position_of_expr;
    std::map<std::string, int> bindings;
    std::map<std::string, int> earlier_bindings;
    size_t alternative = 0;

    int node(const std::string &op, const Type &type, const std::vector<int> &operands, const std::string &rest = "");
    int operation(const std::string &op, const Type &type, const std::vector<Expr> &operands,
                  const std::string &rest = "");
    // `rest` is for an operation on two numbers.
    int flatten(const Expr &e, const std::string &rest = "");
    int flatten_let(const Let *let);
    int flatten_variable(const Variable *variable);
    int flatten_call(const Call *call);
    int flatten_intrinsic(const Call *call);
    template<typename T>
    int flatten_binary(const char *op, const Expr &e, const std::string &rest);
};

} // namespace hldump::internal
