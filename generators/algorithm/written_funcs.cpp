#include "written_funcs.h"

#include <mutex>

#include "../hooks/call_hooks.h"

namespace hldump::internal {
namespace {

struct Registry {
    std::mutex mutex;
    uint64_t now = 0;
    // An entry outlives its Func, until another is defined at that address.
    std::map<FuncIdentity, std::shared_ptr<WrittenFunc>> by_identity;

    // A copy of a Func has no entry of its own, but may lie where another Func was.
    WrittenFuncPtr find(const Function &function) const {
        const auto found = by_identity.find(identity_of(function));
        const bool is_it = found != by_identity.end() && found->second->name == function.name() &&
                           found->second->definitions.size() == function.updates().size() + 1;
        return is_it ? found->second : nullptr;
    }
};

Registry &registry() {
    static auto *const funcs = new Registry; // a Func may be defined while the program exits
    return *funcs;
}

} // namespace

void note_written_form(const Function &function, CallSitePtr site) {
    const size_t updates = function.updates().size();
    WrittenDefinition definition = {{}, std::move(site), 0, {}};
    std::map<std::string, FunctionPtr> called;
    if (!function.has_extern_definition()) {
        definition.described =
            describe_definition(updates == 0 ? function.definition() : function.updates().back(), &called);
    }
    called.erase(function.name());

    const std::lock_guard<std::mutex> lock(registry().mutex);
    definition.moment = ++registry().now;
    for (const auto &[name, callee] : called) {
        definition.producers[name] = callee.defined() ? registry().find(Function(callee)) : nullptr;
    }
    std::shared_ptr<WrittenFunc> &written = registry().by_identity[identity_of(function)];
    if (updates == 0 || written == nullptr || written->name != function.name()) {
        written = std::make_shared<WrittenFunc>(WrittenFunc{
            function.name(), function.args(), function.output_types(), function.has_extern_definition(), {}});
    }
    written->definitions.resize(updates);
    written->definitions.push_back(std::move(definition));
}

WrittenFuncs written_funcs_of(const std::vector<Function> &outputs) {
    const Environment env = build_environment(outputs);
    WrittenFuncs funcs;
    std::vector<WrittenFuncPtr> open;
    const auto add = [&](const WrittenFuncPtr &func) {
        if (func != nullptr && funcs.emplace(func->name, func).second) {
            open.push_back(func);
        }
    };
    const std::lock_guard<std::mutex> lock(registry().mutex);
    for (const auto &[name, function] : env) {
        add(registry().find(function));
    }
    while (!open.empty()) {
        const WrittenFuncPtr reader = std::move(open.back());
        open.pop_back();
        for (const WrittenDefinition &definition : reader->definitions) {
            for (const auto &[name, producer] : definition.producers) {
                add(env.count(name) == 0 ? producer : nullptr);
            }
        }
    }
    return funcs;
}

} // namespace hldump::internal
