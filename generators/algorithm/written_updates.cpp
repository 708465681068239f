#include "written_updates.h"

#include <mutex>

#include "../hooks/call_hooks.h"

namespace hldump::internal {
namespace {

// As text, since Exprs would keep their Funcs and Buffers alive.
struct WrittenFunc {
    std::string name;
    std::vector<uint64_t> moments; // at which it got each definition
    std::map<size_t, DescribedDefinition> reductions;
};

struct WrittenFuncs {
    std::mutex mutex;
    uint64_t now = 0;
    // An entry outlives its Func, until another is defined at that address.
    std::map<FuncIdentity, WrittenFunc> by_identity;

    const WrittenFunc *find(const Function &function) const {
        const auto found = by_identity.find(identity_of(function));
        const bool is_it = found != by_identity.end() && found->second.name == function.name() &&
                           found->second.moments.size() == function.updates().size() + 1;
        return is_it ? &found->second : nullptr;
    }
};

WrittenFuncs &written_funcs() {
    static auto *const funcs = new WrittenFuncs; // a Func may be defined while the program exits
    return *funcs;
}

} // namespace

void note_written_form(const Function &function) {
    const std::lock_guard<std::mutex> lock(written_funcs().mutex);
    WrittenFunc &written = written_funcs().by_identity[identity_of(function)];
    const size_t updates = function.updates().size();
    if (updates == 0 || written.name != function.name()) {
        written = {function.name(), {}, {}};
    }
    written.moments.resize(updates);
    written.moments.push_back(++written_funcs().now);
    if (updates != 0 && !function.updates().back().schedule().rvars().empty()) {
        written.reductions[updates - 1] = describe_definition(function.updates().back());
    }
}

WrittenUpdates rewritten_updates(const std::vector<Function> &outputs) {
    const std::map<std::string, Function> env = build_environment(outputs);
    const std::lock_guard<std::mutex> lock(written_funcs().mutex);
    WrittenUpdates rewritten;
    std::set<std::string> intermediates;
    for (const auto &[name, function] : env) {
        const WrittenFunc *written = written_funcs().find(function);
        if (written == nullptr) {
            continue;
        }
        for (const auto &[update, reduction] : written->reductions) {
            // Nobody can write a read of a Func that is not yet defined.
            for (const std::string &read : describe_definition(function.updates()[update]).funcs_read) {
                const WrittenFunc *producer = env.count(read) > 0 ? written_funcs().find(env.at(read)) : nullptr;
                if (producer != nullptr && producer->moments[0] > written->moments[update + 1]) {
                    rewritten[{name, update}] = reduction;
                    intermediates.insert(read);
                }
            }
        }
    }
    // Halide wrote those.
    for (const std::string &name : intermediates) {
        rewritten.erase({name, 0});
    }
    return rewritten;
}

} // namespace hldump::internal
