// The HLDUMP_ settings: what hldump_set was given, or else the environment, read at each use.
#pragma once

#include "../format/formats.h"
#include "../io/lock.h"
#include "../io/log.h"
#include "filter.h"
#include "values.h"

namespace {

enum class Setting { Filter, Dir, Capture, Format, Frames, Limit, Threads, Compress, Tiff, Npy, Sync, Arguments };

template<typename T, bool (*Parse)(Text, T &)>
bool can_parse(Text value) {
    T result{};
    return Parse(value, result);
}

inline bool is_format(Text value) {
    return find_format(without_leading_dot(value)) != nullptr;
}

inline bool is_frame_list(Text value) {
    bool selected = false;
    return parse_frames(value, 0, selected);
}

struct SettingRule {
    const char *name;
    bool (*is_valid)(Text); // null for free text
    const char *expected;
};

constexpr SettingRule setting_rules[] = {
    {"HLDUMP_FILTER", nullptr, nullptr},
    {"HLDUMP_DIR", nullptr, nullptr},
    {"HLDUMP_CAPTURE", nullptr, nullptr},
    {"HLDUMP_FORMAT", is_format, "expected tiff, mat, npy, tmp, h5, raw, raw.gz or safetensors"},
    {"HLDUMP_FRAMES", is_frame_list, "expected frames such as 3, 3-5 or 0,10-"},
    {"HLDUMP_LIMIT", can_parse<uint64_t, parse_size>, "expected a size such as 500M or 4G, or none"},
    {"HLDUMP_THREADS", can_parse<int32_t, parse_threads>, "expected a number from 1 to 64"},
    {"HLDUMP_COMPRESS", can_parse<int32_t, parse_level>, "expected on, off or a level from 1 to 9"},
    {"HLDUMP_TIFF", can_parse<int32_t, parse_tiff_layout>, "expected planar, interleaved or pages"},
    {"HLDUMP_NPY", can_parse<int32_t, parse_npy_convention>, "expected numpy or halide"},
    {"HLDUMP_SYNC", can_parse<int32_t, parse_switch>, "expected on or off"},
    {"HLDUMP_ARGUMENTS", can_parse<int32_t, parse_switch>, "expected on or off"},
};
constexpr size_t setting_count = sizeof setting_rules / sizeof setting_rules[0];

// The values given to hldump_set lie end to end in `text`, in the order of the rules.
struct Overrides {
    ForkSafeLock lock;
    uint32_t present; // a bit for each setting
    uint32_t times_set[setting_count];
    uint16_t size[setting_count];
    char text[3 * max_path_bytes];

    char *start_of(size_t index) {
        char *start = text;
        for (size_t i = 0; i < index; i++) {
            start += size[i];
        }
        return start;
    }

    bool replace(size_t index, Text value, bool is_present) {
        char *const start = start_of(index);
        const size_t following = start_of(setting_count) - start - size[index];
        if (value.size + following > size_t(text + sizeof text - start)) {
            return false;
        }
        __builtin_memmove(start + value.size, start + size[index], following);
        __builtin_memcpy(start, value.data, value.size);
        size[index] = uint16_t(value.size);
        __atomic_fetch_add(&times_set[index], 1, __ATOMIC_RELAXED);
        const uint32_t bit = 1U << index;
        __atomic_store_n(&present, is_present ? present | bit : present & ~bit, __ATOMIC_RELAXED);
        return true;
    }
};

Overrides overrides = {};

inline hldump_status override_setting(Text name, const char *given) {
    const Text value = unquoted(given != nullptr ? given : "");
    for (size_t index = 0; index < setting_count; index++) {
        const SettingRule &rule = setting_rules[index];
        if (!name.is(rule.name)) {
            continue;
        }
        if (value.size > 0 && rule.is_valid != nullptr && !rule.is_valid(value)) {
            return failure(HLDUMP_BAD_ARGUMENT, rule.expected);
        }
        if (Setting(index) == Setting::Capture) {
            note_destination(given);
        }
        bool fits = false;
        with_lock(overrides.lock.word(), [&] { fits = overrides.replace(index, value, given != nullptr); });
        return fits ? success() : failure(HLDUMP_BAD_ARGUMENT, "the value is too long");
    }
    return failure(HLDUMP_BAD_ARGUMENT, "there is no such setting");
}

// Empty if the variable is unset or bad. A bad value is reported once.
inline Text setting_from_environment(size_t index) {
    static uint32_t reported[setting_count];
    const SettingRule &rule = setting_rules[index];
    const char *variable = hldump_platform_getenv(rule.name);
    const Text value = unquoted(variable != nullptr ? variable : "");
    if (value.size == 0 || rule.is_valid == nullptr || rule.is_valid(value)) {
        return value;
    }
    const auto key = uint32_t(value.hash());
    if (__atomic_exchange_n(&reported[index], key, __ATOMIC_RELAXED) != key) {
        log_line(nullptr, Channel::HalidePrint, [&](ByteWriter &out) {
            out.text("ignoring ");
            out.text(rule.name);
            out.u8('=');
            write_printable(out, value, 64);
            out.text(": ");
            out.text(rule.expected);
        });
    }
    return {};
}

inline bool is_overridden(Setting setting) {
    return (__atomic_load_n(&overrides.present, __ATOMIC_RELAXED) >> size_t(setting) & 1) != 0;
}

// Calls use(value) if the setting has one. `use` may run under a lock, so it only computes.
template<typename Use>
void with_setting(Setting setting, Use use) {
    const auto index = size_t(setting);
    uint32_t *const lock = is_overridden(setting) ? &overrides.lock.word() : nullptr;
    if (lock != nullptr) {
        hldump_platform_lock(lock);
    }
    const Text value =
        lock != nullptr ? Text(overrides.start_of(index), overrides.size[index]) : setting_from_environment(index);
    if (value.size > 0) {
        use(value);
    }
    if (lock != nullptr) {
        hldump_platform_unlock(lock);
    }
}

inline uint32_t times_overridden(Setting setting) {
    return __atomic_load_n(&overrides.times_set[size_t(setting)], __ATOMIC_RELAXED);
}

inline bool has_setting(Setting setting) {
    bool present = false;
    with_setting(setting, [&](Text) { present = true; });
    return present;
}

template<typename T>
T parsed_setting(Setting setting, bool (*parse)(Text, T &), T fallback) {
    with_setting(setting, [&](Text value) { parse(value, fallback); });
    return fallback;
}

inline bool is_selected(const Spellings &spellings, bool unless_excluded = false) {
    bool selected = true;
    with_setting(Setting::Filter, [&](Text filter) { selected = filter_selects(filter, spellings, unless_excluded); });
    return selected;
}

inline bool is_named(const Spellings &spellings) {
    bool named = false;
    with_setting(Setting::Filter, [&](Text filter) { named = filter_names(filter, spellings); });
    return named;
}

inline bool is_frame_selected(uint64_t frame) {
    bool selected = true;
    with_setting(Setting::Frames, [&](Text list) { parse_frames(list, frame, selected); });
    return selected;
}

} // namespace
