#include "interpreter/algorithm.h"

#include <algorithm>

#include "core/text.h"

namespace hldump::tool::interpreter {

bool Func::is_free(size_t dimension) const {
    return std::all_of(definitions.begin(), definitions.end(),
                       [&](const Definition &definition) { return definition.pure[dimension]; });
}

std::string Func::stage_name(size_t element) const {
    return types.size() == 1 ? name : name + '.' + std::to_string(element);
}

std::optional<Element> Algorithm::find_stage(std::string_view name) const {
    for (FuncId id = 0; id < funcs.size(); id++) {
        for (size_t element = 0; starts_with(name, funcs[id].name) && element < funcs[id].types.size(); element++) {
            if (funcs[id].stage_name(element) == name) {
                return Element{id, element};
            }
        }
    }
    return std::nullopt;
}

} // namespace hldump::tool::interpreter
