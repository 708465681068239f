#include "ir/as_written.h"

#include <algorithm>

#include "ir/folding.h"
#include "ir/infer_traits.h"

namespace hldump::tool::ir {

Algorithm as_written(Algorithm algorithm, FuncId id) {
    // The terms may have been computed on another device than their total.
    Accuracy loosest = Accuracy::cpu;
    bool may_flush = false;
    for (Func &func : algorithm.funcs) {
        func.consumers.erase(std::remove(func.consumers.begin(), func.consumers.end(), id), func.consumers.end());
        for (const Definition &definition : func.definitions) {
            loosest = std::max(loosest, definition.accuracy);
            may_flush |= definition.may_flush;
        }
    }
    Func &func = algorithm.funcs[id];
    for (Definition &definition : func.definitions) {
        if (const std::shared_ptr<const Definition> written = definition.written) {
            const bool specialized = definition.specialized;
            definition = *written;
            definition.specialized = specialized;
            definition.accuracy = loosest;
            definition.may_flush = may_flush;
        }
    }
    func.schedule = {};
    func.producers.clear();
    func.inputs.clear();
    infer_traits(algorithm, id);
    find_folds(algorithm);
    return algorithm;
}

} // namespace hldump::tool::ir
