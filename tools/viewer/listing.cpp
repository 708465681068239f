#include "viewer/listing.h"

#include <algorithm>

#include "core/text.h"
#include "viewer/palette.h"

namespace hldump::tool {

// From embed.cmake.
extern const char page_text[], script_text[], layout_text[];

Json listing_json(const Entry &entry, size_t frame, size_t place) {
    Json marks = Json::array();
    for (const Mark &mark : entry.ruling.marks) {
        marks.push_back({{"coord", mark.coord}, {"text", printable(mark.text)}});
    }
    return {{"frame", frame},
            {"place", place},
            {"key", entry.key},
            {"final", entry.final_key},
            {"name", printable(entry.name)},
            {"hint", printable(entry.hint)},
            {"remark", printable(entry.remark)},
            {"absence", printable(entry.absence)},
            {"pictured", entry.has_picture()},
            {"recomputed", entry.is_recomputed},
            {"funcs", Json::array({optional_json(entry.funcs[0]), optional_json(entry.funcs[1])})},
            {"applied", optional_json(entry.applied)},
            {"fault", printable(entry.ruling.fault)},
            {"blamed", entry.ruling.blamed},
            {"marks", marks}};
}

Json frame_json(const Subject &subject, const Judgement &judgement, size_t frame, bool is_empty) {
    const std::array<std::optional<size_t>, 2> algorithms = subject.algorithms_of(frame);
    return {{"label", printable(subject.label_of(frame))},
            {"blamed", judgement.has_fault(frame)},
            {"empty", is_empty},
            {"algorithms", Json::array({optional_json(algorithms[0]), optional_json(algorithms[1])})}};
}

Json summary_json(const Subject &subject, const Judgement &judgement) {
    const auto printables = [](std::vector<std::string> texts) {
        std::transform(texts.begin(), texts.end(), texts.begin(), printable);
        return texts;
    };
    return {{"paths", printables(subject.paths())},
            {"headline", printable(judgement.headline)},
            {"cause", printable(judgement.cause)},
            {"clean", judgement.clean},
            {"notes", printables(judgement.notes)},
            {"colours",
             {{"nan", nan_colour},
              {"plusInfinity", plus_infinity_colour},
              {"minusInfinity", minus_infinity_colour},
              {"notComputed", not_computed_colour},
              {"negative", negative_colour},
              {"positive", positive_colour}}}};
}

Json opening_json(const Entry &entry, size_t frame, const Judgement &judgement) {
    const std::optional<Spot> &first = judgement.first;
    const bool is_explained = first && first->stage == entry.stage && first->coord.size() == entry.region.size() &&
                              (entry.funcs[0] || entry.funcs[1]);
    return {{"frame", frame}, {"stage", entry.key}, {"why", is_explained ? Json(first->coord) : Json()}};
}

std::pair<std::string, std::string> page_halves() {
    const std::string page = page_text;
    const size_t middle = page.find("<!-- data -->");
    return {page.substr(0, middle) + parcel_html("script-data", text_parcel(script_text)), page.substr(middle)};
}

std::string layout_parcel() {
    return text_parcel(layout_text);
}

} // namespace hldump::tool
