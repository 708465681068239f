#include "ir/schedule.h"

#include <algorithm>
#include <cctype>
#include <set>

#include "core/error.h"
#include "core/text.h"

namespace hldump::tool::ir {
namespace {

using ArgumentKind = DirectiveArgument::Kind;

// clang-format off
constexpr std::string_view argument_kind_names[] = {
    "var", "rvar", "expr", "undefined", "func", "stage", "buffer", "bool", "text",
    "TailStrategy", "DeviceAPI", "Partition", "MemoryType", "PrefetchBoundStrategy", "LoopAlignStrategy"};
// clang-format on
static_assert(std::size(argument_kind_names) == static_cast<size_t>(ArgumentKind::alignment) + 1);

enum class CalledOn : uint8_t { func, definition, argument, dimension };

// One overload. The lists have a word for each argument, with `|` between the kinds that it may have.
struct DirectiveForm {
    std::string_view name;
    CalledOn subject;
    std::string_view arguments{};
    std::string_view repeated{}; // these may follow any number of times
};

constexpr DirectiveForm directive_forms[] = {
    {"in", CalledOn::func, "func", "func"},
    {"clone_in", CalledOn::func, "func func", "func"},
    {"compute_root", CalledOn::func},
    {"compute_at", CalledOn::func, "func|stage var|rvar"},
    {"store_root", CalledOn::func},
    {"store_at", CalledOn::func, "func|stage var|rvar"},
    {"hoist_storage_root", CalledOn::func},
    {"hoist_storage", CalledOn::func, "func|stage var|rvar"},
    {"bound", CalledOn::func, "var expr expr"},
    {"bound_extent", CalledOn::func, "var expr"},
    {"align_bounds", CalledOn::func, "var expr expr"},
    {"align_extent", CalledOn::func, "var expr"},
    {"set_estimate", CalledOn::func, "var expr|undefined expr|undefined"},
    {"fold_storage", CalledOn::func, "var expr"},
    {"fold_storage", CalledOn::func, "var expr bool"},
    {"align_storage", CalledOn::func, "var expr"},
    {"bound_storage", CalledOn::func, "var expr"},
    {"reorder_storage", CalledOn::func, "var var", "var"},
    {"store_in", CalledOn::func, "MemoryType"},
    {"memoize", CalledOn::func},
    {"memoize", CalledOn::func, "expr"},
    {"ring_buffer", CalledOn::func, "expr"},
    {"async", CalledOn::func},

    {"compute_with", CalledOn::definition, "func|stage var|rvar", "var|rvar LoopAlignStrategy"},
    {"specialize", CalledOn::definition, "expr"},
    {"specialize_fail", CalledOn::definition, "text"},
    {"allow_race_conditions", CalledOn::definition},
    {"atomic", CalledOn::definition},
    {"atomic", CalledOn::definition, "bool"},
    {"split", CalledOn::definition, "var var var expr TailStrategy"},
    {"split", CalledOn::definition, "rvar rvar rvar expr TailStrategy"},
    {"fuse", CalledOn::definition, "var|rvar var|rvar var|rvar"},
    {"rename", CalledOn::definition, "var var"},
    {"rename", CalledOn::definition, "rvar rvar"},
    {"reorder", CalledOn::definition, "var|rvar var|rvar", "var|rvar"},
    {"serial", CalledOn::definition, "var|rvar"},
    {"parallel", CalledOn::definition, "var|rvar"},
    {"vectorize", CalledOn::definition, "var|rvar"},
    {"unroll", CalledOn::definition, "var|rvar"},
    {"gpu_blocks", CalledOn::definition, "var|rvar DeviceAPI"},
    {"gpu_threads", CalledOn::definition, "var|rvar DeviceAPI"},
    {"gpu_lanes", CalledOn::definition, "var|rvar DeviceAPI"},
    {"hexagon", CalledOn::definition, "var|rvar"},
    {"partition", CalledOn::definition, "var|rvar Partition"},
    {"prefetch", CalledOn::definition, "func|buffer var|rvar var|rvar expr PrefetchBoundStrategy"},

    {"set_host_alignment", CalledOn::argument, "expr"},
    {"store_in", CalledOn::argument, "MemoryType"},
    {"set_min_value", CalledOn::argument, "expr"},
    {"set_max_value", CalledOn::argument, "expr"},
    {"set_estimate", CalledOn::argument, "expr"},
    {"set_min", CalledOn::dimension, "expr"},
    {"set_extent", CalledOn::dimension, "expr"},
    {"set_stride", CalledOn::dimension, "expr|undefined"},
    {"set_estimate", CalledOn::dimension, "expr|undefined expr|undefined"},
};

bool takes_arguments(const DirectiveForm &form, const std::vector<DirectiveArgument> &arguments) {
    const auto words_of = [](std::string_view list) {
        return list.empty() ? std::vector<std::string_view>() : split(list, ' ');
    };
    const std::vector<std::string_view> fixed = words_of(form.arguments), repeated = words_of(form.repeated);
    if (arguments.size() != fixed.size() && (arguments.size() < fixed.size() || repeated.empty() ||
                                             (arguments.size() - fixed.size()) % repeated.size() != 0)) {
        return false;
    }
    for (size_t i = 0; i < arguments.size(); i++) {
        const auto kinds = split(i < fixed.size() ? fixed[i] : repeated[(i - fixed.size()) % repeated.size()], '|');
        if (std::find(kinds.begin(), kinds.end(), argument_kind_name(arguments[i].kind)) == kinds.end()) {
            return false;
        }
    }
    return true;
}

// A later Halide may have more enumerators, so any word will do for one.
void validate_argument(const DirectiveArgument &argument, const Schedule &schedule) {
    const auto is_of_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
    const std::string &name = argument.name;
    const bool is_sound = argument.kind == ArgumentKind::expr      ? argument.number < schedule.exprs.nodes.size()
                          : argument.kind == ArgumentKind::boolean ? name == "true" || name == "false"
                          : argument.kind >= ArgumentKind::tail
                              ? !name.empty() && std::all_of(name.begin(), name.end(), is_of_word)
                              : true;
    if (!is_sound) {
        fail("'{}' is not a {}", name, argument_kind_name(argument.kind));
    }
}

void validate_form(const Directive &directive, size_t definitions) {
    const CalledOn subject = definitions == 0 ? (directive.dimension ? CalledOn::dimension : CalledOn::argument)
                                              : (directive.definition ? CalledOn::definition : CalledOn::func);
    if ((directive.definition && *directive.definition >= definitions) || (directive.dimension && definitions != 0)) {
        fail("it is called on a definition or dimension that is not there");
    }
    bool is_known = false;
    for (const DirectiveForm &form : directive_forms) {
        if (form.name == directive.name && form.subject == subject) {
            if (takes_arguments(form, directive.arguments)) {
                return;
            }
            is_known = true;
        }
    }
    fail("{}", is_known ? "its arguments do not suit it" : "there is no such directive for what it is called on");
}

// Each step out of a specialization is printed, for every directive in it.
constexpr size_t max_specialization_depth = 64;

void validate_branch(const Schedule &schedule, size_t position) {
    const std::vector<Directive> &all = schedule.directives;
    for (size_t depth = 0; all[position].within; depth++) {
        const size_t outer = *all[position].within;
        if (outer >= position || all[outer].name != "specialize" || all[outer].definition != all[position].definition) {
            fail("it is not within an earlier specialize of its definition");
        }
        if (depth == max_specialization_depth) {
            fail("it is within more than {} specializations", max_specialization_depth);
        }
        position = outer;
    }
}

// Of a definition, or of one of its specializations.
struct Concurrency {
    bool allows_races = false, is_atomic = false;
    std::set<std::string> concurrent_rvars;

    void apply(const Directive &directive) {
        const std::string &name = directive.name;
        allows_races |= name == "allow_race_conditions";
        is_atomic |= name == "atomic";
        if (directive.arguments.empty() || directive.arguments[0].kind != ArgumentKind::rvar) {
            return;
        }
        if (name == "parallel" || name == "vectorize" || starts_with(name, "gpu_")) {
            concurrent_rvars.insert(directive.arguments[0].name);
        } else if (name == "serial" || name == "unroll") {
            concurrent_rvars.erase(directive.arguments[0].name);
        }
    }
};

} // namespace

std::string_view argument_kind_name(DirectiveArgument::Kind kind) {
    return argument_kind_names[static_cast<size_t>(kind)];
}

std::optional<DirectiveArgument::Kind> argument_kind_named(std::string_view name) {
    const auto *const found = std::find(std::begin(argument_kind_names), std::end(argument_kind_names), name);
    if (found == std::end(argument_kind_names)) {
        return std::nullopt;
    }
    return static_cast<ArgumentKind>(found - std::begin(argument_kind_names));
}

void validate_schedule(const Schedule &schedule, size_t definitions) {
    for (size_t position = 0; position < schedule.directives.size(); position++) {
        const Directive &directive = schedule.directives[position];
        with_context(fmt::format("directive {} ({})", position, directive.name), [&] {
            validate_form(directive, definitions);
            validate_branch(schedule, position);
            for (const DirectiveArgument &argument : directive.arguments) {
                validate_argument(argument, schedule);
            }
            if (directive.name == "specialize" &&
                schedule.exprs.nodes[directive.arguments[0].number].type != Type::boolean) {
                fail("its condition is not a bool");
            }
        });
    }
}

bool makes_wrapper(const Directive &directive) {
    return !directive.is_text && (directive.name == "in" || directive.name == "clone_in");
}

bool is_text(const Schedule &schedule) {
    return !schedule.directives.empty() && schedule.directives[0].is_text;
}

void infer_schedule_traits(Func &func) {
    std::map<std::pair<uint32_t, std::optional<uint32_t>>, Concurrency> branches;
    for (const Directive &directive : func.schedule.directives) {
        func.memoized |= directive.name == "memoize";
        if (directive.definition && *directive.definition < func.definitions.size()) {
            func.definitions[*directive.definition].specialized |= starts_with(directive.name, "specialize");
            branches[{*directive.definition, directive.within}].apply(directive);
        }
    }
    for (const auto &[branch, loops] : branches) {
        func.definitions[branch.first].may_race |=
            loops.allows_races && !loops.is_atomic && !loops.concurrent_rvars.empty();
    }
}

} // namespace hldump::tool::ir
