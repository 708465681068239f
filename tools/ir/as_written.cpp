#include "ir/as_written.h"

namespace hldump::tool::ir {

Algorithm as_written(Algorithm algorithm, FuncId id) {
    // The terms may have been computed on another device than their total.
    std::set<std::string> gpus;
    for (const Func &func : algorithm.funcs) {
        for (const Definition &definition : func.definitions) {
            gpus.insert(definition.gpus.begin(), definition.gpus.end());
        }
    }
    for (Definition &definition : algorithm.funcs[id].definitions) {
        if (const std::shared_ptr<const Definition> written = definition.written) {
            definition = *written;
            definition.gpus = gpus;
        }
    }
    return verified(algorithm);
}

} // namespace hldump::tool::ir
