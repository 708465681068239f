// Keeps each Func as the user wrote it, since rfactor and autoschedulers overwrite definitions.
//
//     m() += t(r);
//     m.update().split(r, ro, ri, 2).rfactor(ro, u);
//
// leaves only `m() += m_intm(ro)`, and a wrong rewrite would be checked against itself.
#pragma once

#include "../hooks/directive_hooks.h"
#include "describe_definition.h"

namespace hldump::internal {

struct WrittenFunc;
using WrittenFuncPtr = std::shared_ptr<const WrittenFunc>;

// As text, since Exprs would keep their Funcs and Buffers alive.
struct WrittenDefinition {
    DescribedDefinition described;
    CallSitePtr site;
    uint64_t moment = 0;                             // later definitions have greater ones
    std::map<std::string, WrittenFuncPtr> producers; // null for one that no hook saw being defined
};

struct WrittenFunc {
    std::string name;
    std::vector<std::string> args;
    std::vector<Type> types;
    bool is_extern = false;
    std::vector<WrittenDefinition> definitions; // without a site where no hook saw it
};

// Notes the Func's latest definition.
void note_written_form(const Function &function, CallSitePtr site);

using WrittenFuncs = std::map<std::string, WrittenFuncPtr>;

// The pipeline's Funcs that the user made, and not copies of them, and all that those read as they were written.
WrittenFuncs written_funcs_of(const std::vector<Function> &outputs);

} // namespace hldump::internal
