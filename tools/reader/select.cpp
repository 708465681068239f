#include "reader/select.h"

#include <algorithm>
#include <fnmatch.h>
#include <set>

#include "core/error.h"
#include "core/text.h"

namespace hldump::tool {
namespace {

constexpr std::string_view decimal_digits = "0123456789";

// Whether the digits between `before` and `after` were made up by Halide.
bool is_halide_number(std::string_view before, std::string_view after) {
    const auto ends_with_word = [&](std::string_view word) {
        return ends_with(before, word) && (before == word || before[before.size() - word.size() - 1] == '_');
    };
    if (!after.empty() && after[0] != '_' && after[0] != '.' && after[0] != '$') {
        return false;
    }
    // An unnamed ImageParam or Buffer is read through a Func called p3_im or b3_im.
    const bool wraps_input = (ends_with_word("p") || ends_with_word("b")) && starts_with(after, "_im");
    return ends_with(before, "$") || ends_with_word("f") || ends_with_word("lambda_") || wraps_input;
}

bool is_tuple_element_of(std::string_view name, const std::string &func) {
    return starts_with(name, func + ".") && parse_integer(name.substr(func.size() + 1));
}

bool is_in_group(std::string_view name, const std::string &group) {
    return starts_with(name, group.substr(starts_with(group, "/") ? 1 : 0) + "/");
}

template<typename T, typename Predicate>
void keep_if(std::vector<T> &items, const Predicate &keep) {
    items.erase(std::remove_if(items.begin(), items.end(), std::not_fn(keep)), items.end());
}

std::set<std::string> matching_names(const Dump &dump, const char *noun, const std::vector<std::string> &patterns,
                                     const std::vector<std::string> &names) {
    std::set<std::string> kept;
    for (const std::string &pattern : patterns) {
        const std::vector<bool> matches = match_names({pattern}, names);
        if (std::count(matches.begin(), matches.end(), true) == 0) {
            fail("{} has no {} '{}'; it has {}", dump.path, noun, pattern, name_list(names));
        }
        for (size_t i = 0; i < names.size(); i++) {
            if (matches[i]) {
                kept.insert(names[i]);
            }
        }
    }
    return kept;
}

// Where a plain dump and an instrumented stage share a name, the name means the instrumented one.
void drop_superseded_plain_dumps(Dump &dump) {
    std::set<std::string> instrumented;
    for (const Frame &frame : dump.frames) {
        for (const Stage &stage : frame.stages) {
            if (!frame.whole_allocations && stage.has_values()) {
                instrumented.insert({stage.name, base_name(stage.name)});
            }
        }
    }
    for (Frame &frame : dump.frames) {
        if (frame.whole_allocations) {
            keep_if(frame.stages, [&](const Stage &stage) { return instrumented.count(stage.name) == 0; });
        }
    }
}

void select_stages(Dump &dump, const std::vector<std::string> &patterns) {
    const auto is_plain = std::mem_fn(&Frame::whole_allocations);
    if (std::any_of(dump.frames.begin(), dump.frames.end(), is_plain)) {
        drop_superseded_plain_dumps(dump);
    }
    const std::set<std::string> kept = matching_names(dump, "stage", patterns, stage_names(dump));
    dump.unread_runs.clear();
    std::set<std::string> pipelines;
    for (Frame &frame : dump.frames) {
        keep_if(frame.stages, [&](const Stage &stage) { return kept.count(stage.name) != 0; });
        if (!frame.stages.empty()) {
            pipelines.insert(frame.pipeline);
        }
    }
    keep_if(dump.frames, [&](const Frame &frame) { return pipelines.count(frame.pipeline) != 0; });
}

void select_frame(Dump &dump, int64_t number) {
    std::set<int64_t> numbers;
    for (const Frame &frame : dump.frames) {
        numbers.insert(frame.number);
    }
    if (numbers.count(number) == 0) {
        fail("{} has no frame {}; it has {}", dump.path, number,
             numbers.empty() ? "none"
             : numbers.size() == 1
                 ? fmt::format("only frame {}", *numbers.begin())
                 : fmt::format("{} frames, from {} to {}", numbers.size(), *numbers.begin(), *numbers.rbegin()));
    }
    keep_if(dump.frames, [&](const Frame &frame) { return frame.number == number; });
    // Whether later frames are missing no longer matters.
    dump.cut = false;
}

void add_once(std::vector<std::string> &names, std::set<std::string> &seen, const std::string &name) {
    if (seen.insert(name).second) {
        names.push_back(name);
    }
}

} // namespace

std::string base_name(std::string_view name) {
    std::string base;
    for (size_t at = 0; at < name.size();) {
        const size_t first = std::min(name.find_first_of(decimal_digits, at), name.size());
        const size_t end = std::min(name.find_first_not_of(decimal_digits, first), name.size());
        base += name.substr(at, first - at);
        if (first == end || !is_halide_number(name.substr(0, first), name.substr(end))) {
            base += name.substr(first, end - first);
        } else if (base.back() == '$') {
            base.pop_back();
        }
        at = end;
    }
    return base;
}

std::vector<bool> match_names(const std::vector<std::string> &patterns, const std::vector<std::string> &names) {
    std::vector<bool> matches(names.size());
    for (const std::string &pattern : patterns) {
        const auto mark = [&](const std::function<bool(const std::string &)> &test) {
            bool found = false;
            for (size_t i = 0; i < names.size(); i++) {
                if (test(names[i])) {
                    matches[i] = found = true;
                }
            }
            return found;
        };
        const auto fits = [&](const std::string &name) {
            return fnmatch(pattern.c_str(), name.c_str(), 0) == 0 || is_tuple_element_of(name, pattern);
        };
        // HDF5 users write "/group/name".
        if (!mark([&](const std::string &name) { return name == pattern || "/" + name == pattern; }) &&
            !mark([&](const std::string &name) { return fits(name) || is_in_group(name, pattern); })) {
            mark([&](const std::string &name) { return fits(base_name(name)); });
        }
    }
    return matches;
}

void select(Dump &dump, const Selection &selection) {
    if (!selection.pipeline.empty()) {
        const std::set<std::string> kept = matching_names(dump, "pipeline", {selection.pipeline}, pipeline_names(dump));
        keep_if(dump.frames, [&](const Frame &frame) { return kept.count(frame.pipeline) != 0; });
    }
    if (selection.frame) {
        select_frame(dump, *selection.frame);
    }
    if (!dump.named_stage.empty()) {
        select_stages(dump, {dump.named_stage});
    }
    if (!selection.stages.empty()) {
        select_stages(dump, selection.stages);
    }
}

size_t count_stages_with_values(const Dump &dump) {
    size_t count = 0;
    for (const Frame &frame : dump.frames) {
        count += std::count_if(frame.stages.begin(), frame.stages.end(), std::mem_fn(&Stage::has_values));
    }
    return count;
}

void require_values(const Dump &dump) {
    if (count_stages_with_values(dump) != 0) {
        return;
    }
    for (const Frame &frame : dump.frames) {
        if (!frame.stages.empty()) {
            fail("{} holds no values; {}: {}", dump.path, frame.stages.back().name, frame.stages.back().absence);
        }
    }
    fail("{} holds no values", dump.path);
}

const Stage &only_stage(const Dump &dump) {
    require_values(dump);
    const Stage *found = nullptr;
    std::vector<std::string> names;
    std::set<std::string> seen;
    for (const Frame &frame : dump.frames) {
        for (const Stage &stage : frame.stages) {
            if (stage.has_values()) {
                found = &stage;
                add_once(names, seen, stage.name);
            }
        }
    }
    if (names.size() > 1) {
        fail("{} holds several arrays; choose one with FILE:NAME or --stage: {}", dump.path, name_list(names));
    }
    if (const size_t count = count_stages_with_values(dump); count > 1) {
        fail("{} holds {} in {} frames; choose one with --frame{}", dump.path, found->name, count,
             pipeline_names(dump).size() > 1 ? " and --pipeline" : "");
    }
    return *found;
}

const Frame &frame_of(const Dump &dump, const Stage &stage) {
    return *std::find_if(dump.frames.begin(), dump.frames.end(), [&](const Frame &frame) {
        return std::any_of(frame.stages.begin(), frame.stages.end(), [&](const Stage &own) { return &own == &stage; });
    });
}

std::string name_list(const std::vector<std::string> &names) {
    const size_t shown = std::min<size_t>(names.size(), 20);
    const std::string list = fmt::format("{}", fmt::join(names.data(), names.data() + shown, ", "));
    return list.empty()            ? "none"
           : shown == names.size() ? list
                                   : fmt::format("{} and {} more", list, names.size() - shown);
}

std::vector<std::string> stage_names(const Dump &dump) {
    std::vector<std::string> names;
    std::set<std::string> seen;
    for (const Frame &frame : dump.frames) {
        for (const Stage &stage : frame.stages) {
            add_once(names, seen, stage.name);
        }
    }
    return names;
}

std::vector<std::string> pipeline_names(const Dump &dump) {
    std::vector<std::string> names;
    std::set<std::string> seen;
    for (const Frame &frame : dump.frames) {
        add_once(names, seen, frame.pipeline);
    }
    return names;
}

} // namespace hldump::tool
