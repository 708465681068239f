// Checks a stored Func against its definition, given its stored producers.
#pragma once

#include "interpreter/run.h"

namespace hldump::tool::interpreter {

enum class Fault : uint8_t { nan, inf, overflow, out_of_range, wrap, mismatch };

using tool::name_of;
// As `check --json` spells it.
const char *name_of(Fault fault);

struct NamedValue {
    std::string name, value;
};

// One operation that went wrong, or a stored stage that does not follow its definition.
struct Culprit {
    Fault fault = Fault::mismatch;
    Element element{};            // inlined or stored
    std::optional<size_t> update; // as f.update(0) counts; nothing for the pure definition
    std::optional<NodeId> node;   // the operation, unless the stored value itself is at fault
    Coord coord;
    std::vector<NamedValue> iteration; // of the RVars
    std::string expression;
    std::vector<NamedValue> operands;
    std::vector<std::string> likely_causes;
    // Set where the operation only reads a NaN or Inf that the pipeline was given.
    std::string argument;
    Coord argument_coord;

    // The stored values that it reached: how many, and the first.
    uint64_t count = 0;
    Coord stored_coord;
    Scalar stored;
    // What the definition gives there, for a mismatch; what unbounded integers give, for a wrap.
    std::string expected;
};

// For one stage. A value that is wrong is neither verified nor undecided.
struct Verdict {
    uint64_t verified = 0, undecided = 0;
    std::map<std::string, uint64_t> reasons; // how many are undecided for each
    std::vector<Culprit> culprits;           // in pipeline order
    // The stages whose NaN or Inf explains one in this stage.
    std::vector<std::string> inherits_from;
    // Some are undecided for want of a definition or an operand, and not just through rounding.
    bool is_partly_unknown = false;
    // Which of the run's limits kept it from being checked at all.
    std::string refusal;
};

struct VerifyOptions {
    bool wraps = false; // also looks for integers that wrapped and so changed a stored value
    // A stored value may be this far outside its bound.
    double absolute = 0, relative = 0, ulp = 0;
};

// One verdict for each element of the Func's Tuple, which is empty for one that was not recorded.
std::vector<Verdict> verify(const Run &run, FuncId id, const VerifyOptions &options = {});

} // namespace hldump::tool::interpreter
