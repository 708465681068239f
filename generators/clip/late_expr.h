// Expressions for code that has already been lowered.
#pragma once

#include "../hooks/halide_version.h"

namespace hldump::internal {

// Every variable that the instrumentation binds starts with this.
inline const std::string own_prefix = "hldump.";

// Named values, to be wrapped around the statement that uses them.
class Lets {
public:
    Expr bind(const Expr &value);
    Stmt around(Stmt body) const;

private:
    std::vector<std::pair<std::string, Expr>> lets;
};

Expr buffer_named(const std::string &name);

Expr buffer_host(const std::string &buffer);

// `field` is Call::buffer_get_min or the like.
Expr buffer_field(const std::string &buffer, Call::ConstString field, int dimension);

// Whether its value is the same elsewhere in the statement.
bool can_move(const Expr &e);

// Rewrites an expression from a Func's definition or schedule to use only the pipeline's arguments
// and our own variables, since lowering has dropped other names. Undefined if it needs more.
Expr in_terms_of_arguments(const Expr &e);

} // namespace hldump::internal
