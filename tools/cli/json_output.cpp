#include "cli/json_output.h"

#include <cmath>

namespace hldump::tool {

Json json_number(double value) {
    return std::isfinite(value) ? Json(value) : Json(std::isnan(value) ? "NaN" : value < 0 ? "-Infinity" : "Infinity");
}

Json json_number(Scalar value) {
    if (is_float(value.type)) {
        return json_number(value.to_double());
    }
    return value.type == Type::u64 ? Json(value.bits) : Json(static_cast<int64_t>(value.to_integer()));
}

Json json_region(const Box &box) {
    return {{"min", mins_of(box)}, {"extent", extents_of(box)}};
}

Json json_stage(const Frame &frame, const std::string &stage) {
    return {{"stage", stage},
            {"frame", frame.number},
            {"pipeline", frame.pipeline.empty() ? Json() : Json(frame.pipeline)}};
}

std::string json_text(const Json &document) {
    return document.dump(-1, ' ', true, Json::error_handler_t::replace) + "\n";
}

ExitStatus print_verdict(Terminal &terminal, const Verdict &verdict, const char *key, const Json &details) {
    const Coverage &coverage = verdict.coverage;
    Json document = {{key, verdict.is_sound()}};
    document.update(details);
    document.update({{"gaps", verdict.gaps()},
                     {"coverage",
                      {{"examined", coverage.examined},
                       {"unselected", coverage.unselected},
                       {"filtered", coverage.filtered},
                       {"not_stored", coverage.not_stored},
                       {"one_sided", coverage.one_sided}}}});
    terminal.damage = verdict.damage();
    print_result(terminal, std::move(document));
    return verdict.is_sound() ? exit_clean : verdict.outcome() == Outcome::trouble ? exit_trouble : exit_finding;
}

void print_result(const Terminal &terminal, Json document) {
    if (!terminal.damage.empty()) {
        document["error"] = terminal.damage;
    }
    document["warnings"] = terminal.warnings;
    terminal.print(terminal.wants_json ? json_text(document) : terminal.text.str());
}

} // namespace hldump::tool
