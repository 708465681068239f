// The parts of a pipeline that only Halide's internals give, or that its versions spell differently.
#pragma once

#include "halide_version.h"

namespace hldump::internal {

// What `e` reinterprets, or an undefined Expr.
inline Expr reinterpreted_by(const Expr &e) {
#if HLDUMP_COMPILER_MAJOR >= 15
    const auto *node = e.as<Reinterpret>();
    return node != nullptr ? node->value : Expr();
#else
    const Call *call = Call::as_intrinsic(e, {Call::reinterpret});
    return call != nullptr ? call->args[0] : Expr();
#endif
}

// The pipeline's input buffers and scalars, then its output buffers, each with whether it is an output.
inline std::vector<std::pair<Parameter, bool>> parameters_of(const std::vector<Function> &outputs) {
    std::vector<std::pair<Parameter, bool>> parameters;
    for (const InferredArgument &inferred : infer_arguments(Stmt(), outputs)) {
        if (inferred.param.defined()) {
            parameters.emplace_back(inferred.param, false);
        }
    }
    for (const Function &output : outputs) {
        for (const Parameter &buffer : output.output_buffers()) {
            parameters.emplace_back(buffer, true);
        }
    }
    return parameters;
}

} // namespace hldump::internal
