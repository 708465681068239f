// The parts of an Expr that Halide's versions spell differently.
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

} // namespace hldump::internal
