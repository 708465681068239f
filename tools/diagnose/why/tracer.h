// Has the evaluator work out one value at a time, as one plain execution, and keeps every operand. It answers the
// evaluator's reads itself, so as to touch only the records that are read, and to know each update's writes in turn.
#pragma once

#include "diagnose/why/trace.h"
#include "eval/evaluator.h"
#include "match/correspondence.h"
#include "reader/dump.h"

namespace hldump::tool {

// The input itself in place of a Func that stands for it.
Place looked_through(const eval::Run &run, Place place);

// What one update did at one coordinate.
struct History {
    struct Write {
        Place::Tick tick : 63;
        Place::Tick lands : 1; // otherwise a fault in its coordinate or predicate leaves that open
    };

    std::vector<Write> writes;
    std::vector<Reading> values; // the whole Tuple after each
    std::multimap<double, std::pair<Place::Tick, Scalar>, std::greater<>> largest_terms;
    bool is_unknown = false;

    // How many writes there are up to and including the tick.
    size_t count_until(Place::Tick tick) const;
};

class Tracer {
public:
    using Overrides = std::map<ir::NodeId, Reading>;

    // Both must outlive it.
    Tracer(const Frame &frame, const eval::Run &run);
    // Evaluates A's definitions on B's values, so that a place in A names a value on either side.
    Tracer(const Tracer &a, Tracer &b, const Correspondence &funcs);

    const eval::Run &run;

    // As recorded if it was, and otherwise as computed.
    Reading value(const Place &place);
    Reading computed(const Place &place);
    std::optional<Scalar> recorded(const Place &place);
    const Stage *stage_of(const Place &place) const;

    // Index 0 is the pure definition. `coord` gives the pure variables.
    Trace trace(ir::FuncId func, size_t index, const Coord &coord, Place::Tick tick, const Overrides &overrides = {});
    // What happened at the origin of a mark. It is non_finite_operand for any read that only passes that on.
    eval::Cause cause_at(const Trace &trace, ir::NodeId id) const;
    // What a read, an input or a param of the trace refers to.
    Place place_of(const Trace &trace, ir::NodeId id);
    const History &history(ir::FuncId func, size_t index, const Coord &coord);
    Coord iteration_at(ir::FuncId func, size_t definition, Place::Tick tick) const;

    // A wrap, or a read of what was never computed, is trouble only at this site.
    void watch(const eval::Site &site);

private:
    using Key = std::tuple<ir::FuncId, size_t, Coord>;
    using Histories = std::map<Coord, History>;
    struct Records {
        const Stage *stage = nullptr;
        std::vector<Box> outlines{};
        std::optional<Array> latest{};
    };

    class Recorder;

    // tracer.cpp
    Trace blank_trace(ir::FuncId func, size_t index, const Coord &coord, Place::Tick tick) const;
    void evaluate(Trace &trace, const std::vector<ir::NodeId> &roots, const Overrides &overrides = {});
    eval::Cell read(const Trace &trace, ir::NodeId id, const Overrides &overrides);
    static eval::Cell cell_of(const Reading &reading);
    bool is_watched(const Trace &trace, ir::NodeId id) const;
    Reading reading_of(Type type, const eval::Cell &cell) const;
    Reading computed_in_blocks(const Place &place);
    std::optional<Place> place_in_twin(const Place &place) const;

    // replay_updates.cpp
    void replay(ir::FuncId func, size_t index, const Coord &coord, Histories &histories);
    void replay_point(Trace &trace, const Coord &coord, Histories &histories);
    void replay_rows(ir::FuncId func, size_t index, const Coord &coord, Histories &histories);
    void add_write(const Trace &trace, History &history, const std::vector<Reading> &values, bool lands);

    std::map<std::string, Records> stages_, arguments_;
    Tracer *twin_ = nullptr;
    const Correspondence *funcs_ = nullptr;
    std::vector<bool> is_deep_; // by Func: too much lies between it and what is stored
    eval::Evaluator evaluator_;
    std::map<Key, std::vector<Reading>> pure_values_;
    std::map<Key, Histories> histories_;
    std::optional<eval::Site> watched_;
    double work_ = 0;
};

} // namespace hldump::tool
