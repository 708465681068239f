#include "fall_back.h"

#include <mutex>

#include "../../runtime/platform/run_ledger.h"
#include "../hooks/lowering_hook.h"

namespace hldump::internal {
namespace {

thread_local Retreat retreat_under_way;

// Returns the error, if there is one.
std::optional<std::string> attempt(Pipeline &pipeline, const Compilation &compilation, const Retreat &retreat) {
    const ScopedValue<Retreat> scoped(retreat_under_way, retreat);
    const BeingCompiled being_compiled(pipeline);
    std::string error = "an error that has no text";
    try {
        compilation.run();
        return std::nullopt;
    } catch (const Error &thrown) {
        error = thrown.what();
    } catch (const std::exception &thrown) {
        error = thrown.what();
    } catch (...) { // NOLINT(bugprone-empty-catch): a program's own error reporter may throw anything
    }
    // It may have kept the module that it could not compile.
    pipeline.invalidate_cache();
    return error;
}

void say_once(const Pipeline &pipeline, const char *outcome, std::string error) {
    static std::mutex mutex;
    static auto *const told = new std::set<std::string>;
    const std::string name = pipeline.outputs()[0].name();
    const std::lock_guard<std::mutex> lock(mutex);
    if (told->insert(name).second) {
        error.erase(error.find_last_not_of('\n') + 1);
        std::fprintf(stderr, "hldump: could not instrument all of %s, so %s. The cause: %s\n", name.c_str(), outcome,
                     error.c_str());
    }
}

} // namespace

const Retreat &present_retreat() {
    return retreat_under_way;
}

void compile_with_fallbacks(Pipeline &pipeline, const Compilation &compilation) {
    if (!compilation.can_repeat) {
        const BeingCompiled being_compiled(pipeline);
        return compilation.run();
    }
    const std::optional<std::string> error = attempt(pipeline, compilation, {});
    if (!error) {
        return;
    }
    if (!attempt(pipeline, compilation, {*error, false})) {
        return say_once(pipeline, "some stages are left out", *error);
    }
    if (!attempt(pipeline, compilation, {"", true})) {
        return say_once(pipeline, "only its arguments and outputs are recorded", *error);
    }
    compilation.run();
    say_once(pipeline, "it is not captured", *error);
    run::leave_note(run::Note::CompiledPlain);
}

} // namespace hldump::internal
