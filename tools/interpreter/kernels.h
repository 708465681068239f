// Applies one operation to a row of lanes. Each kernel is a plain loop for the usual lanes, and a
// second look at any that are unusual.
#pragma once

#include "interpreter/lanes.h"

namespace hldump::tool::interpreter {

enum class Mode : uint8_t {
    bounded,   // all that a correct compiler may give
    unwrapped, // the same, if integers had no width
    nominal,   // one plain execution: each float is rounded as written
};

// Where kernels report what they meet.
class Witness {
public:
    Mode mode = Mode::bounded;
    bool saw_wrap = false;

    // An event at this lane of the operation that is under way.
    virtual Mark mark(size_t lane, Gravity gravity, Cause cause) = 0;
    virtual bool is_of_infinite_argument(Mark) const {
        return false;
    }
    // The node where the event was, if that is in the definition under way.
    virtual std::optional<NodeId> node_of(Mark) const {
        return std::nullopt;
    }

protected:
    ~Witness() = default;
};

struct Operation {
    const Definition &definition;
    const Node &node;
    Register *const *operands;
    Register &out;
    size_t count;
    Witness &witness;

    const Register &in(size_t i) const {
        return *operands[i];
    }
    const Node &operand_node(size_t i) const {
        return definition.nodes[node.operands[i]];
    }

    // Fills the operands and starts the result, with the gravest of their marks.
    Word *start() const;
    // The mark of a lane that had `mark`, after an event there.
    Mark raised(Mark mark, size_t lane, Gravity gravity, Cause cause) const;
    void raise(size_t lane, Gravity gravity, Cause cause) const;
};

// Any operation whose result follows from its operands alone.
void apply(const Definition &definition, const Node &node, Register *const *operands, Register &out, size_t count,
           Witness &witness);

// The kinds that `apply` chooses among.
bool apply_to_ramps(const Node &node, Register *const *operands, Register &out, size_t count);
void apply_to_integers(const Operation &operation);
void apply_to_reals(const Operation &operation);
void apply_function(const Operation &operation);
void compare_reals(const Operation &operation);
void convert(const Operation &operation);
void choose(const Operation &operation);

// Adds what the compiler's moving of constants across a min or max can cost. Its arms start at `first`.
void allow_for_moved_constants(const Operation &operation, size_t first);
// Looks at a float lane that is not plainly within its type's range, and marks it.
void settle_real(const Operation &operation, size_t lane);

// One lane of an integer operation, where an operand is a range or the result may not fit.
Cell integer_lane(const Operation &operation, size_t lane);

} // namespace hldump::tool::interpreter
