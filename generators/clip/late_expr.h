// Expressions for code that has already been lowered.
#pragma once

#include "../hooks/lowered_names.h"
#include "../plan/plan.h"

namespace hldump::internal {

// What hldump_begin_call returned, which is null unless the call is captured.
inline const std::string call_name = own_prefix + "call";
Expr call_state();
Expr is_capturing();

// Named values, to be wrapped around the statement that uses them.
class Lets {
public:
    Expr bind(const Expr &value);
    Stmt around(Stmt body) const;

private:
    std::vector<std::pair<std::string, Expr>> lets;
};

Expr buffer_host(const std::string &buffer);

// `field` is Call::buffer_get_min or the like.
Expr buffer_field(const std::string &buffer, const char *field, int dimension);

// Whether its value is the same elsewhere in the statement.
bool can_move(const Expr &e);

// Rewrites an expression from a Func's definition or schedule to use only the pipeline's arguments
// and our own variables, since lowering has dropped other names. Undefined if it needs more.
Expr in_terms_of_arguments(const Expr &e);

} // namespace hldump::internal
