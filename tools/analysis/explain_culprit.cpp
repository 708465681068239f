#include "analysis/explain_culprit.h"

#include <set>
#include <utility>

#include <fmt/format.h>

#include "core/text.h"

namespace hldump::tool {

const char *input_noun(const std::string &name) {
    return name == "input" ? "buffer" : "input";
}

std::string definition_label(const Finding &finding) {
    return finding.stage->name + (finding.update ? fmt::format(".update({})", *finding.update) : "") +
           (finding.label.empty() ? "" : " (" + finding.label + ")");
}

std::string culprit_summary(const Finding &finding) {
    if (!finding.culprit) {
        return "";
    }
    const interpreter::Culprit &culprit = *finding.culprit;
    const std::string stored = culprit.stored.text();
    if (finding.kind == FindingKind::mismatch) {
        return fmt::format("the run does not follow the algorithm: it stored {}, but the definition gives {}", stored,
                           culprit.expected);
    }
    if (finding.kind == FindingKind::wrap) {
        return fmt::format("{} holds {} where {} was meant", finding.reached->name, stored, culprit.expected);
    }
    return culprit.node || culprit.expected.empty() ? "" : "its definition gives " + culprit.expected;
}

void write_evidence(const Finding &finding, Text &text) {
    const auto line = [&](std::string_view label, const std::string &content) {
        text.line(fmt::format("    {:<9}{}", label, content));
    };
    if (!finding.source.empty()) {
        line("source", finding.source);
    }
    if (!finding.source_text.empty()) {
        line("", finding.source_text);
    }
    if (!finding.culprit) {
        return;
    }
    const interpreter::Culprit &culprit = *finding.culprit;
    line(culprit.argument.empty() ? "in" : "read as", culprit.expression);
    const char *label = "where";
    std::set<std::string> listed;
    for (const auto *values : {&culprit.iteration, &culprit.operands}) {
        for (const interpreter::NamedValue &value : *values) {
            if (const std::string equation = value.name + " = " + value.value; listed.insert(equation).second) {
                line(std::exchange(label, ""), equation);
            }
        }
    }
    line("reaches", fmt::format("{} of {}, first at {}, which holds {}", counted(culprit.count, "value"),
                                finding.reached->name, coord_text(culprit.stored_coord), culprit.stored.text()));
    label = "likely";
    for (const std::string &cause : culprit.likely_causes) {
        line(std::exchange(label, "or"), cause);
    }
}

} // namespace hldump::tool
