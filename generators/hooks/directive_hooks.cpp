#include "directive_hooks.h"

#include <mutex>

#include "redirect_calls.h"
#include "schedule_settings.h"

namespace hldump::internal {
namespace {

// Of one Func, definition or parameter.
struct History {
    std::string owner;
    Settings settings;
    SettingSites sites;
    CallSitePtr announced; // the call that is about to change a Func

    // Gives `site` to the settings that have changed, if their names begin so.
    void update(const Settings &now, const CallSitePtr &site, const char *beginning = "") {
        for (const auto &[name, value] : now) {
            const auto [known, is_new] = settings.try_emplace(name, value);
            if ((is_new || std::exchange(known->second, value) != value) && starts_with(name, beginning)) {
                sites[name] = site;
            }
        }
    }
};

struct Histories {
    std::mutex mutex;
    std::map<const void *, History> by_address;

    // An entry outlives its owner, until another comes to lie at that address.
    History &of(const void *address, const std::string &owner) {
        History &history = by_address[address];
        if (history.owner != owner) {
            history = {owner, {}, {}, {}};
        }
        return history;
    }
    History &of(const Function &function) {
        return of(&function.schedule().bounds(), function.name());
    }
    History &of(const Halide::Stage &stage) {
        return of(&stage.get_schedule().dims(), stage.name());
    }
    History &of(const Parameter &parameter) {
        return of(contents_of(parameter), parameter.name());
    }
};

Histories &histories() {
    static auto *const all = new Histories; // a Func may be scheduled while the program exits
    return *all;
}

CallSitePtr (*present_call_site)();
thread_local bool is_in_directive = false;

template<typename Owner>
void note_changes(const Owner &owner, const CallSitePtr &site, const char *beginning = "") {
    const std::lock_guard<std::mutex> lock(histories().mutex);
    if constexpr (std::is_same_v<Owner, Parameter>) {
        histories().of(owner).update(settings_of(owner), site, beginning);
    } else {
        histories().of(owner).update(settings_of(owner.get_schedule()), site, beginning);
    }
}

// Few of a Func's own directives are called through a slot, but each calls invalidate_cache before it
// changes anything. So what has changed by the next such call was changed by this one.
struct AroundInvalidate {
    template<typename Call>
    static void run(const Func &func, Call call) {
        if (const Function function = func.function(); function.get_contents().defined()) {
            const CallSitePtr site = present_call_site();
            const std::lock_guard<std::mutex> lock(histories().mutex);
            History &history = histories().of(function);
            history.update(settings_of(function.schedule()), std::exchange(history.announced, site));
        }
        call();
    }
};

// A directive answers only for the settings that begin with `Setting`: a split also changes the loops' order.
template<const char *Setting>
struct AroundDirective {
    template<typename Owner, typename Call, typename... Arguments>
    static decltype(auto) run(const Owner &owner, Call call, const Arguments &.../*arguments*/) {
        if (is_in_directive) {
            return call();
        }
        const ScopedValue<bool> scoped(is_in_directive, true);
        note_changes(owner, nullptr);
        if constexpr (std::is_void_v<decltype(call())>) {
            call();
            note_changes(owner, present_call_site(), Setting);
        } else {
            auto &result = call();
            note_changes(owner, present_call_site(), Setting);
            return result;
        }
    }
};

// A new specialization starts with its parent's schedule.
struct AroundSpecialize {
    template<typename Call>
    static Halide::Stage run(const Halide::Stage &parent, Call call, const Expr & /*condition*/) {
        note_changes(parent, nullptr);
        Halide::Stage child = call();
        const CallSitePtr site = present_call_site();
        const std::lock_guard<std::mutex> lock(histories().mutex);
        if (History &history = histories().of(child); history.settings.empty()) {
            history = histories().of(parent);
            history.sites["specialize"] = site;
        }
        return child;
    }
};

struct AroundSpecializeFail {
    template<typename Call>
    static void run(const Halide::Stage &stage, Call call, const std::string & /*message*/) {
        call();
        const CallSitePtr site = present_call_site();
        const std::lock_guard<std::mutex> lock(histories().mutex);
        histories().of(stage).sites["specialize_fail"] = site;
    }
};

namespace setting {
constexpr char split[] = "split", name[] = "name", reorder[] = "reorder", kind[] = "kind", device[] = "device",
               partition[] = "partition", atomic[] = "atomic", races[] = "allow_race_conditions",
               prefetch[] = "prefetch", compute_with[] = "compute_with", min[] = "set_min", extent[] = "set_extent",
               stride[] = "set_stride", alignment[] = "set_host_alignment";
}

// `mangled` spells out the arguments, so a Halide in which they differ gets no hook.
template<const char *Setting, typename Result, typename... Arguments>
void hook_stage(const std::string &mangled) {
    MemberHook<AroundDirective<Setting>, Result (Halide::Stage::*)(Arguments...)>::install("_ZN6Halide5Stage" +
                                                                                           mangled);
}

template<const char *Setting, typename Member>
void hook_parameter(Member /*member*/, const std::string &name) {
    for (const char *owner : {"_ZN6Halide9Parameter", "_ZN6Halide8Internal9Parameter"}) {
        MemberHook<AroundDirective<Setting>, Member>::install(owner + std::to_string(name.size()) + name + 'E');
    }
}

} // namespace

void observe_directives(CallSitePtr (*here)()) {
    using Self = Halide::Stage &;
    using Loop = const VarOrRVar &;
    using Name = const std::string &;
    const std::string text = "NSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE";
    present_call_site = here;
    MemberHook<AroundInvalidate, void (Func::*)()>::install("_ZN6Halide4Func16invalidate_cacheEv");
    MemberHook<AroundSpecialize, decltype(&Halide::Stage::specialize)>::install("_ZN6Halide5Stage10specializeE");
    MemberHook<AroundSpecializeFail, decltype(&Halide::Stage::specialize_fail)>::install(
        "_ZN6Halide5Stage15specialize_failE");

    hook_stage<setting::split, void, Name, Name, Name, const Expr &, bool, TailStrategy>(
        "5splitERK" + text + "S8_S8_RKNS_4ExprEbNS_12TailStrategyE");
    hook_stage<setting::split, Self, Loop, Loop, Loop>("4fuseERKNS_9VarOrRVarES3_S3_");
    hook_stage<setting::name, Self, Loop, Loop>("6renameERKNS_9VarOrRVarES3_");
    hook_stage<setting::reorder, Self, const std::vector<VarOrRVar> &>("7reorderERKSt6vectorINS_9VarOrRVarESaIS2_EE");
    hook_stage<setting::kind, void, Loop, ForType>("12set_dim_typeERKNS_9VarOrRVarENS_8Internal7ForTypeE");
    hook_stage<setting::device, void, Loop, DeviceAPI>("18set_dim_device_apiERKNS_9VarOrRVarENS_9DeviceAPIE");
    hook_stage<setting::atomic, Self, bool>("6atomicEb");
    hook_stage<setting::races, Self>("21allow_race_conditionsEv");
    hook_stage<setting::compute_with, Self, LoopLevel, const std::map<std::string, LoopAlignStrategy> &>(
        "12compute_withENS_9LoopLevelERKSt3mapI" + text + "NS_17LoopAlignStrategyE");
    const std::string prefetched = "RKNS_9VarOrRVarES6_NS_4ExprENS_21PrefetchBoundStrategyE";
    hook_stage<setting::prefetch, Self, const Func &, Loop, Loop, Expr, PrefetchBoundStrategy>("8prefetchERKNS_4FuncE" +
                                                                                               prefetched);
    hook_stage<setting::prefetch, Self, const Parameter &, Loop, Loop, Expr, PrefetchBoundStrategy>(
        "8prefetchERKNS_9ParameterE" + prefetched);
#if HLDUMP_COMPILER_MAJOR >= 17
    hook_stage<setting::partition, Self, Loop, Partition>("9partitionERKNS_9VarOrRVarENS_9PartitionE");
#else
    static_cast<void>(setting::partition);
#endif

    hook_parameter<setting::min>(&Parameter::set_min_constraint, "set_min_constraint");
    hook_parameter<setting::extent>(&Parameter::set_extent_constraint, "set_extent_constraint");
    hook_parameter<setting::stride>(&Parameter::set_stride_constraint, "set_stride_constraint");
    hook_parameter<setting::alignment>(&Parameter::set_host_alignment, "set_host_alignment");
}

SettingSites setting_sites(const Function &function) {
    const std::lock_guard<std::mutex> lock(histories().mutex);
    History &history = histories().of(function);
    history.update(settings_of(function.schedule()), std::exchange(history.announced, nullptr));
    return history.sites;
}

SettingSites setting_sites(const Function &function, size_t stage, const Definition &definition) {
    const Halide::Stage owner(function, definition, stage);
    note_changes(owner, nullptr);
    const std::lock_guard<std::mutex> lock(histories().mutex);
    return histories().of(owner).sites;
}

SettingSites setting_sites(const Parameter &parameter) {
    note_changes(parameter, nullptr);
    const std::lock_guard<std::mutex> lock(histories().mutex);
    return histories().of(parameter).sites;
}

} // namespace hldump::internal
