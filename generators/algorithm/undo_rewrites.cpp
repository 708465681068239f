#include "undo_rewrites.h"

namespace hldump::internal {
namespace {

class RewriteFinder {
public:
    RewriteFinder(const Environment &pipeline, const WrittenFuncs &funcs) : env(pipeline), written(funcs) {
    }

    Rewrites rewrites;

    // Producers come first. `original` is the user's own Func, which reads no wrappers yet.
    void add(const std::string &name, const Function *original) {
        available.insert(name);
        const auto own = written.find(name);
        if (original == nullptr || own == written.end() || own->second->is_extern) {
            return;
        }
        for (size_t index = 0; index < own->second->definitions.size(); index++) {
            const WrittenDefinition &form = own->second->definitions[index];
            Sources sources = {{name}, {}, {}};
            if (form.site == nullptr || !gather(form, sources)) {
                continue;
            }
            if (!sources.gone.empty()) {
                undo_inlining(name, index, form, sources);
            } else if (index > 0) {
                undo_rfactor(*original, index, form);
            }
        }
    }

private:
    const Environment &env;
    const WrittenFuncs &written;
    std::set<std::string> available; // to the Func under way

    // What a written definition reads, through the Funcs that are gone.
    struct Sources {
        std::set<std::string> kept, seen;
        std::vector<WrittenFuncPtr> gone;
    };

    bool gather(const WrittenDefinition &form, Sources &sources) const {
        if (form.described.asks_about_target) {
            return false;
        }
        for (const auto &[name, func] : form.producers) {
            if (env.count(name) > 0) {
                sources.kept.insert(name);
                if (available.count(name) == 0) {
                    return false;
                }
            } else if (sources.seen.insert(name).second) {
                if (func == nullptr || func->is_extern || func->definitions.size() != 1 ||
                    !gather(func->definitions[0], sources)) {
                    return false;
                }
                sources.gone.push_back(func);
            }
        }
        return true;
    }

    void undo_inlining(const std::string &name, size_t index, const WrittenDefinition &form, const Sources &sources) {
        // Inlining brings in no other Func, as a wrapper, a clone or rfactor does.
        const std::set<std::string> reads = describe_definition(all_definitions_of(env.at(name))[index]).funcs_read;
        if (!std::includes(sources.kept.begin(), sources.kept.end(), reads.begin(), reads.end())) {
            return;
        }
        rewrites.before_inlining[{name, index}] = &form.described;
        for (const WrittenFuncPtr &func : sources.gone) {
            if (available.insert(func->name).second) {
                rewrites.restored[name].push_back(func);
            }
        }
    }

    // Nobody can write a read of a Func that is not yet defined.
    void undo_rfactor(const Function &original, size_t index, const WrittenDefinition &form) {
        for (const std::string &read : describe_definition(all_definitions_of(original)[index]).funcs_read) {
            const auto func = written.find(read);
            if (func != written.end() && func->second->definitions.size() > 1 &&
                func->second->definitions[0].moment > form.moment) {
                rewrites.before_rfactor[{original.name(), index}] = &form.described;
                rewrites.before_rfactor.erase({read, 1}); // Halide wrote that one
            }
        }
    }
};

} // namespace

Rewrites find_rewrites(const Rehearsal &rehearsal, const std::vector<Function> &outputs, const WrittenFuncs &written) {
    const Environment originals = build_environment(outputs);
    RewriteFinder finder(rehearsal.env, written);
    for (const std::string &name : rehearsal.order) {
        finder.add(name, originals.count(name) > 0 ? &originals.at(name) : nullptr);
    }
    return std::move(finder.rewrites);
}

} // namespace hldump::internal
