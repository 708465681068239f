#include "present/culprit_text.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/text.h"
#include "diagnose/check/accept.h"
#include "present/directive_text.h"

namespace hldump::tool {
namespace {

// As padding, as a mark for missing data, and in a hash.
bool is_often_meant(const Finding &finding) {
    return finding.kind == FindingKind::inf || finding.kind == FindingKind::wrap ||
           (finding.kind == FindingKind::nan && !finding.stage->input_kind.empty());
}

void write_labelled(std::string_view label, const std::string &content, Text &text) {
    text.line(fmt::format("    {:<9}{}", label, content));
}

std::vector<std::string> equations_of(const eval::Culprit &culprit) {
    std::vector<std::string> equations;
    for (const auto *values : {&culprit.iteration, &culprit.operands}) {
        for (const eval::NamedValue &value : *values) {
            const std::string equation = value.name + " = " + value.value;
            if (std::count(equations.begin(), equations.end(), equation) == 0) {
                equations.push_back(equation);
            }
        }
    }
    return equations;
}

void write_culprit(const Finding &finding, const eval::Culprit &culprit, Text &text) {
    write_labelled(culprit.argument.empty() ? "in" : "read as", culprit.expression, text);
    const char *label = "where";
    for (const std::string &equation : equations_of(culprit)) {
        write_labelled(std::exchange(label, ""), equation, text);
    }
    write_labelled("reaches",
                   fmt::format("{}, first at {}, which holds {}", reach_text(finding), coord_text(culprit.stored_coord),
                               culprit.stored.text()),
                   text);
    label = "likely";
    for (const std::string &cause : culprit.likely_causes) {
        write_labelled(std::exchange(label, "or"), cause, text);
    }
}

} // namespace

std::string definition_label(const Finding &finding) {
    return finding.stage->name + (finding.update ? fmt::format(".update({})", *finding.update) : "") +
           (finding.label.empty() ? "" : " (" + finding.label + ")");
}

std::string culprit_summary(const Finding &finding) {
    if (!finding.culprit) {
        return "";
    }
    const eval::Culprit &culprit = *finding.culprit;
    const std::string stored = culprit.stored.text();
    if (finding.kind == FindingKind::mismatch) {
        return fmt::format("the run does not follow the algorithm: it stored {}, but the definition gives {}", stored,
                           culprit.expected);
    }
    if (finding.kind == FindingKind::wrap) {
        return fmt::format("{} holds {}, and would hold {} had nothing wrapped", finding.reached->name, stored,
                           culprit.expected);
    }
    return culprit.node || culprit.expected.empty() ? "" : "its definition gives " + culprit.expected;
}

std::string reach_text(const Finding &finding) {
    const eval::Culprit &culprit = finding.culprit.value();
    return fmt::format("{}{} of {}", culprit.may_reach_more ? "at least " : "", counted(culprit.count, "value"),
                       finding.reached->name);
}

void write_evidence(const Finding &finding, Text &text) {
    if (!finding.source.empty()) {
        write_labelled("source", finding.source, text);
    }
    if (!finding.source_text.empty()) {
        write_labelled("", finding.source_text, text);
    }
    if (finding.culprit) {
        write_culprit(finding, *finding.culprit, text);
    }
    const char *label = "schedule";
    for (const std::string &code : directives_as_code(finding.directives, max_listed_directives)) {
        write_labelled(std::exchange(label, ""), code, text);
    }
    if (is_often_meant(finding)) {
        write_labelled("if meant", accept_flag({finding.kind, finding.stage->name}), text);
    }
}

void write_wrap_evidence(const Finding &finding, Text &text) {
    const eval::Culprit &culprit = finding.culprit.value();
    const std::vector<std::string> equations = equations_of(culprit);
    write_labelled("in",
                   fmt::format("{}{}{}{}", culprit.expression, equations.empty() ? "" : ", where ",
                               fmt::join(equations, ", "), finding.source.empty() ? "" : "; " + finding.source),
                   text);
    write_labelled("if meant", accept_flag({finding.kind, finding.stage->name}), text);
}

} // namespace hldump::tool
