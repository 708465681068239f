#include "report/report.h"

#include <algorithm>

#include "core/error.h"
#include "core/text.h"
#include "report/budget.h"
#include "report/markup.h"
#include "report/palette.h"
#include "report/section.h"
#include "writer/output.h"

namespace hldump::tool {

// page/page.html with its style sheet and scripts, from embed.cmake.
extern const char page_text[];

namespace {

std::string summary_html(const Contents &contents, uint64_t max_size, size_t frames_left_out) {
    const auto printables = [](std::vector<std::string> texts) {
        std::transform(texts.begin(), texts.end(), texts.begin(), printable);
        return texts;
    };
    Json labels = Json::array();
    for (const ReportFrame &frame : contents.frames) {
        labels.push_back(printable(frame.label));
    }
    std::string html;
    append_json(html, "report-data",
                {{"paths", printables(contents.paths)},
                 {"headline", printable(contents.headline)},
                 {"clean", contents.clean},
                 {"notes", printables(contents.notes)},
                 {"frames", labels},
                 {"maxSize", max_size},
                 {"framesLeftOut", frames_left_out},
                 {"colours",
                  {{"nan", nan_colour},
                   {"plusInfinity", plus_infinity_colour},
                   {"minusInfinity", minus_infinity_colour},
                   {"notComputed", not_computed_colour},
                   {"negative", negative_colour},
                   {"positive", positive_colour}}}});
    return html;
}

struct Claimant {
    const Entry *entry;
    size_t frame, place;
    double weight;
    double appetite; // how much more than its least it can use, for each unit of weight
};

// The smallest come first, so that what they leave goes to the others.
std::vector<Claimant> claimants_of(const Contents &contents) {
    std::vector<Claimant> claimants;
    for (size_t frame = 0; frame < contents.frames.size(); frame++) {
        const std::vector<Entry> &entries = contents.frames[frame].entries;
        for (size_t place = 0; place < entries.size(); place++) {
            const Entry &entry = entries[place];
            const double weight = entry.opens ? 3 : 1;
            claimants.push_back(
                {&entry, frame, place, weight, static_cast<double>(whole_size(entry) - least_size(entry)) / weight});
        }
    }
    std::stable_sort(claimants.begin(), claimants.end(),
                     [](const Claimant &a, const Claimant &b) { return a.appetite < b.appetite; });
    return claimants;
}

} // namespace

WrittenReport write_report(const std::string &path, Contents contents, uint64_t max_size) {
    const std::string_view page = page_text;
    const size_t middle = page.find("<!-- data -->");
    const auto room_after = [&](uint64_t used) { return max_size - std::min(max_size, used); };

    const Contents frameless = {contents.paths, contents.headline, contents.clean, contents.notes, {}, {}};
    WrittenReport report;
    report.frames_left_out =
        drop_frames(contents, room_after(page.size() + summary_html(frameless, max_size, SIZE_MAX).size()));
    const std::vector<Claimant> claimants = claimants_of(contents);
    uint64_t promised = page.size() - middle;
    double weights = 0;
    for (const Claimant &claimant : claimants) {
        promised += least_size(*claimant.entry);
        weights += claimant.weight;
    }

    OutputFile file = with_context(path, [&] { return OutputFile(path); });
    const auto append = [&](std::string_view html) { with_context(path, [&] { file.append(html); }); };
    append(page.substr(0, middle));
    append(summary_html(contents, max_size, report.frames_left_out));
    for (const Claimant &claimant : claimants) {
        const Entry &entry = *claimant.entry;
        const auto spare = static_cast<double>(room_after(file.size() + promised));
        const uint64_t room = least_size(entry) + static_cast<uint64_t>(spare * claimant.weight / weights);
        const Section section = make_section(entry, claimant.frame, claimant.place, contents.options, room);
        append(section.html);
        promised -= least_size(entry);
        weights -= claimant.weight;
        if (!section.reduction.empty()) {
            report.reductions.push_back({contents.frames[claimant.frame].label, entry.name, section.reduction});
        }
    }
    append(page.substr(middle));
    report.size = file.size();
    if (report.size > max_size) {
        fail("the page needs {}; raise --max-mb, or pick stages with --stage", counted(report.size, "byte"));
    }
    with_context(path, [&] { file.commit(); });
    return report;
}

} // namespace hldump::tool
