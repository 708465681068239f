// What a report shows, before any of it is loaded: frames of stages, with their findings.
#pragma once

#include "analysis/check.h"
#include "analysis/diff.h"

namespace hldump::tool {

// A finding, as the page shows it.
struct Mark {
    Coord coord;
    std::string text;
};

// One line of the page's list of stages. It points into the dumps and into the diff.
struct Entry {
    std::string name;
    StagePair pair{}; // the sides that have values
    Box region;       // bounds them, or one piece of them
    bool is_piece = false;
    std::string remark;
    std::vector<Mark> findings;
    const StageDiff *diff = nullptr;
    bool blamed = false;
    bool opens = false; // the page opens on it

    bool has_picture() const {
        return (pair.in_a() || pair.in_b()) && volume_of(region) != 0;
    }
};

struct ReportFrame {
    std::string label;
    std::vector<Entry> entries;
};

struct Contents {
    std::vector<std::string> paths; // one run or two
    std::string headline;
    bool clean = true;
    std::vector<std::string> notes;
    std::vector<ReportFrame> frames;
    DiffOptions options;
};

Contents contents_of_check(const Dump &dump, const CheckResult &result);
Contents contents_of_diff(const Dump &a, const Dump &b, const std::vector<FramePair> &frames, const DiffResult &result,
                          const DiffOptions &options, const Selection &selection);

} // namespace hldump::tool
