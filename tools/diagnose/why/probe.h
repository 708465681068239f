// Evaluates one value at a time and keeps every operand, where the interpreter takes blocks and keeps
// none. It uses the same kernels, as one plain execution, and touches only the records that it reads.
#pragma once

#include <deque>

#include "eval/evaluator.h"
#include "match/correspondence.h"
#include "reader/dump.h"

namespace hldump::tool {

// A value of a Func or an argument, at some time.
struct Place {
    // Counts an update's writes: each point of the RDom in order, and within it each store.
    using Tick = uint64_t;
    static constexpr Tick last_tick = UINT64_MAX >> 2;

    ir::Element element{};
    Coord coord{};
    size_t definitions = 0; // how many have been applied; 0 for the value that consumers read
    Tick tick = last_tick;  // of the last of those
    std::string argument{}; // in place of the element
};

// The input itself in place of the Func through which Halide reads an ImageParam.
Place looked_through(const eval::Run &run, Place place);

struct Reading {
    enum class State : uint8_t { sound, troubled, unknown, undef }; // troubled: made from a fault

    Scalar scalar;
    State state = State::unknown;

    std::optional<Scalar> known() const {
        return state < State::unknown ? std::optional(scalar) : std::nullopt;
    }
    bool is_troubled() const {
        return state == State::troubled;
    }
};

// |a - b|, and infinite if only one is finite or known. All NaNs are alike.
double distance(const Reading &a, const Reading &b);

// One definition at one point.
struct Trace {
    ir::FuncId func = 0;
    size_t definition = 0;
    Place::Tick tick = 0;
    const ir::Store *store = nullptr;
    Coord variables{};
    std::vector<Reading> values{};              // by node
    std::vector<eval::Mark> marks{};            // by node
    std::map<ir::NodeId, eval::Cause> causes{}; // of the nodes where something happened

    // The node whose fault or doubt reached the first of these that has any.
    std::optional<ir::NodeId> origin_of(const std::vector<ir::NodeId> &nodes) const;
};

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

class Probe final : private eval::Witness {
public:
    using Overrides = std::map<ir::NodeId, Reading>;

    // Both must outlive it.
    Probe(const Frame &frame, const eval::Run &run);
    // Evaluates A's definitions on B's values, so that a place in A names a value on either side.
    Probe(const Probe &a, Probe &b, const Correspondence &funcs);

    const eval::Run &run;

    // As recorded if it was, and otherwise as computed.
    Reading value(const Place &place);
    Reading computed(const Place &place);
    std::optional<Scalar> recorded(const Place &place);
    const Stage *stage_of(const Place &place) const;

    // Index 0 is the pure definition. `coord` gives the pure variables.
    Trace trace(ir::FuncId func, size_t index, const Coord &coord, Place::Tick tick, const Overrides &overrides = {});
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

    // probe.cpp
    eval::Mark mark(size_t lane, eval::Gravity gravity, eval::Cause cause) override;
    bool is_of_infinite_argument(eval::Mark mark) const override {
        return eval::gravity_of(mark) == eval::Gravity::excuse;
    }
    bool is_of_new_inf(eval::Mark mark) const override;
    Trace blank_trace(ir::FuncId func, size_t index, const Coord &coord, Place::Tick tick) const;
    void evaluate(Trace &trace, const std::vector<ir::NodeId> &roots, const Overrides &overrides = {});
    void evaluate_leaf(Trace &trace, ir::NodeId id);
    void apply_node(Trace &trace, ir::NodeId id);
    void set(Trace &trace, ir::NodeId id, const Reading &reading, eval::Cause cause);
    Reading reading_of(Type type, const eval::Cell &cell) const;
    Reading computed_in_blocks(const Place &place);
    std::optional<Place> place_in_twin(const Place &place) const;

    // probe_updates.cpp
    void replay(ir::FuncId func, size_t index, const Coord &coord, Histories &histories);
    void replay_point(Trace &trace, const Coord &coord, Histories &histories);
    void replay_rows(ir::FuncId func, size_t index, const Coord &coord, Histories &histories);
    void add_write(const Trace &trace, History &history, const std::vector<Reading> &values, bool lands);

    std::map<std::string, Records> stages_, arguments_;
    Probe *twin_ = nullptr;
    const Correspondence *funcs_ = nullptr;
    std::vector<bool> is_deep_; // by Func: too much lies between it and what is stored
    eval::Evaluator evaluator_;
    std::map<Key, std::vector<Reading>> pure_values_;
    std::map<Key, Histories> histories_;
    std::optional<eval::Site> watched_;
    std::deque<eval::Register> registers_;
    std::pair<Trace *, ir::NodeId> under_way_{};
    double work_ = 0;
    int depth_ = 0;
};

} // namespace hldump::tool
