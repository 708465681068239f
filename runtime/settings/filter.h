// HLDUMP_FILTER: patterns with * and ?, separated by commas. A leading minus excludes.
#pragma once

#include "../base/text.h"

namespace {

inline bool matches_pattern(Text pattern, Text name) {
    size_t p = 0, n = 0;
    size_t after_star = 0, star_matched_to = 0;
    while (n < name.size) {
        if (p < pattern.size && pattern.data[p] == '*') {
            after_star = ++p;
            star_matched_to = n;
        } else if (p < pattern.size &&
                   (pattern.data[p] == '?' || to_lower(pattern.data[p]) == to_lower(name.data[n]))) {
            p++;
            n++;
        } else if (after_star > 0) {
            p = after_star;
            n = ++star_matched_to;
        } else {
            return false;
        }
    }
    while (p < pattern.size && pattern.data[p] == '*') {
        p++;
    }
    return p == pattern.size;
}

// The ways that a user might spell one stage or file.
struct Spellings {
    Text names[4];

    // "blur$2.0" is also "blur$2" and "blur".
    static Spellings of_stage(Text name) {
        const Text func = name.first(name.find('.'));
        return {{name, func, func.first(func.find('$')), name}};
    }
    static Spellings of_file(Text path) {
        return {{path, without_extension(path), file_name_of(path), stem_of(path)}};
    }
};

inline bool filter_is_off(Text filter) {
    return filter.is("off");
}

struct FilterVerdict {
    bool has_wanted = false; // it has a pattern with no minus
    bool is_wanted = false, is_excluded = false;

    FilterVerdict(Text filter, const Spellings &spellings) : is_excluded(filter_is_off(filter)) {
        while (filter.size > 0 && !is_excluded) {
            Text pattern = filter.take_until(',').trimmed();
            const bool excludes = pattern.first(1) == "-";
            pattern = pattern.from(excludes ? 1 : 0).trimmed();
            bool matches = false;
            for (const Text name : spellings.names) {
                matches = matches || (pattern.size > 0 && matches_pattern(pattern, name));
            }
            is_excluded = excludes && matches;
            has_wanted = has_wanted || (!excludes && pattern.size > 0);
            is_wanted = is_wanted || matches;
        }
    }
};

// With `unless_excluded`, only the patterns that have a minus count.
inline bool filter_selects(Text filter, const Spellings &spellings, bool unless_excluded) {
    const FilterVerdict verdict(filter, spellings);
    return !verdict.is_excluded && (verdict.is_wanted || !verdict.has_wanted || unless_excluded);
}

// Whether it selects the name by a pattern, and not just by default.
inline bool filter_names(Text filter, const Spellings &spellings) {
    const FilterVerdict verdict(filter, spellings);
    return !verdict.is_excluded && verdict.is_wanted;
}

} // namespace
