// Finds the definitions that are no longer as the user wrote them. With Mullapudi2016,
//
//     gain(x) = in(x) * 2;  out(x) = gain(x) + 1;   becomes   out(x) = in(x) * 2 + 1;
//
// and `gain` is gone from the pipeline. Here it comes back, as an inlined Func.
#pragma once

#include "../hooks/rehearsal.h"
#include "written_funcs.h"

namespace hldump::internal {

struct Rewrites {
    // By a Func's name and the index of its definition.
    using Forms = std::map<std::pair<std::string, size_t>, const DescribedDefinition *>;

    Forms before_rfactor;  // to be given beside the present form, whose intermediates may be stored
    Forms before_inlining; // to be given in its place
    // The Funcs that were inlined away, producers first, under the name of the first Func that needs them.
    std::map<std::string, std::vector<WrittenFuncPtr>> restored;

    std::vector<WrittenFuncPtr> restored_before(const std::string &name) const {
        const auto found = restored.find(name);
        return found != restored.end() ? found->second : std::vector<WrittenFuncPtr>();
    }
};

// Points into `written`. The rehearsal must not have begun its steps.
Rewrites find_rewrites(const Rehearsal &rehearsal, const std::vector<Function> &outputs, const WrittenFuncs &written);

} // namespace hldump::internal
