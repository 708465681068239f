// Plants wrong values in a capture, and tells what check makes of it.
#pragma once

#include "core/text.h"
#include "recipes.h"

namespace test {

inline const Var x("x"), y("y"), xi("xi");

// "nan gain (2)", "overflow sum.update(0) ()"
inline std::vector<std::string> findings_of(const tool::Dump &dump, const tool::CheckOptions &options = {}) {
    std::vector<std::string> lines;
    for (const tool::Finding &found : tool::check(dump, options).findings) {
        lines.push_back(fmt::format("{} {}{} {}", name_of(found.kind), found.stage->name,
                                    found.update ? fmt::format(".update({})", *found.update) : "",
                                    tool::coord_text(found.coord)));
    }
    return lines;
}

inline std::string report_of(const tool::Dump &dump, const tool::CheckOptions &options = {}) {
    tool::Text text;
    explain(tool::check(dump, options), text);
    return text.str();
}

inline void expect_all_verified(const tool::Dump &dump, const tool::CheckOptions &options = {}) {
    const tool::CheckResult result = tool::check(dump, options);
    EXPECT_TRUE(result.verdict.is_sound() && result.verified == result.values && result.values != 0)
        << report_of(dump, options);
}

inline eval::Verdict verdict_of(const tool::Dump &dump, const std::string &stage,
                                const eval::VerifyOptions &options = {}) {
    const auto run = tool::run_of(dump.frames.at(0));
    const ir::Element element = run->algorithm.find_stage(stage).value();
    return verify(*run, element.func, options).at(element.index);
}

inline tool::Stage &stage_named(tool::Dump &dump, const std::string &name) {
    std::vector<tool::Stage> &stages = dump.frames.at(0).stages;
    const auto has_name = [&](const tool::Stage &stage) { return stage.name == name; };
    return stages.at(std::find_if(stages.begin(), stages.end(), has_name) - stages.begin());
}

// Changes one value in every record that has it, or all values if the coordinate is empty.
inline tool::Dump changed(tool::Dump dump, const std::string &name, const tool::Coord &coord,
                          const std::function<double(double)> &change) {
    tool::Stage &stage = stage_named(dump, name);
    stage.record = [=, record = stage.record](size_t i) {
        const tool::NewArray copy = dense_copy(record(i));
        const tool::Array &array = copy.array;
        const tool::Box box = coord.empty() ? array.box : tool::intersection(array.box, tool::box_at(coord));
        for (uint64_t position = 0; position < tool::count_of(box); position++) {
            const tool::Coord at = tool::coord_at(box, position);
            const double value = change(array.at(at).to_double());
            const uint64_t bits = is_float(array.type) ? round_to_float(array.type, value).bits : std::llround(value);
            std::memcpy(copy.data + (array.address(at) - array.data), &bits, size_of(array.type));
        }
        return array;
    };
    return dump;
}

// Moves one value by 0.1% of the median magnitude of those that are not 0.
inline tool::Dump nudged(tool::Dump dump, const std::string &name, const tool::Coord &coord, double sign = 1) {
    const tool::Values values = load(stage_named(dump, name));
    std::vector<double> sizes;
    for (uint64_t position = 0; position < tool::count_of(values.array.box); position++) {
        const tool::Coord at = tool::coord_at(values.array.box, position);
        if (values.has(at) && values.array.at(at).to_double() != 0) {
            sizes.push_back(std::abs(values.array.at(at).to_double()));
        }
    }
    std::sort(sizes.begin(), sizes.end());
    const double step = sign * sizes.at(sizes.size() / 2) / 1000;
    return changed(std::move(dump), name, coord, [=](double value) { return value + step; });
}

} // namespace test
