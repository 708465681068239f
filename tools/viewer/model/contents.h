// What the page lists for one frame, before any of it is loaded.
#pragma once

#include "viewer/model/annotations.h"

namespace hldump::tool {

// One picture, or a stage that has none.
struct Entry {
    std::string key;       // printable, and unique in the frame
    std::string final_key; // that of the same Func after its last update
    std::string name;      // as shown
    std::string hint;      // for an unnamed Func: its variable, or its line
    StageName stage;
    StagePair named{}; // the sides that have the stage
    StagePair pair{};  // those that are drawn
    Box region;        // bounds them, or one piece of them
    bool is_piece = false;
    bool is_recomputed = false;                 // on every side that is drawn
    std::array<std::optional<size_t>, 2> funcs; // its node in each run's graph
    std::optional<size_t> applied;              // how many definitions, for a state before the last
    std::string remark;
    std::string absence; // why it has no picture
    StageNotes stage_notes;

    bool has_picture() const {
        return (pair.in_a() || pair.in_b()) && volume_of(region) != 0;
    }
    void drop_picture(const std::string &why) {
        pair = {};
        absence = why;
    }
    void apply(const Annotations &annotations, size_t frame);
};

struct FrameContents {
    size_t index = 0;
    std::vector<Entry> entries;
    std::array<std::shared_ptr<Dump>, 2> copies; // hold the stages that are recomputed

    // Of the pieces of a stage, the one that has the coordinate. Null if there is no such stage.
    const Entry *find(const StageName &stage, const Coord &coord, size_t side = 0) const;
    // Where the page opens: the spot if it has a picture, else the first with a fault, else the last
    // stored one. Null if there is no picture.
    const Entry *opening(const std::optional<Spot> &spot) const;
};

// The entries have no by_frame yet. With `recomputes`, the Funcs that are not stored have pictures too.
FrameContents contents_of(const Subject &subject, size_t frame, bool recomputes);

} // namespace hldump::tool
