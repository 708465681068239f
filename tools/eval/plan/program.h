// Some nodes of a definition as a straight line of steps, with the registers to run them in.
#pragma once

#include <memory>

#include "eval/kernels/lanes.h"

namespace hldump::tool::eval {

struct Step {
    NodeId id;
    const Node *node;
    std::vector<Register *> operands;
    Register *out;
    // If more than 1, so many steps from this one on each add a float to the one before, and nothing
    // else uses their results but the last.
    size_t additions = 0;
};

constexpr size_t max_additions = 4;

class Program {
public:
    // A register is reused once its value is dead, but those of `roots` last. Throws TooCostly.
    Program(const Algorithm &algorithm, FuncId id, size_t definition_index, const std::vector<NodeId> &roots);

    const FuncId func;
    const uint32_t index; // of the definition
    const Definition &definition;

    // Steps whose values are the same in every row, and need running only once in each `generation`.
    std::vector<Step> prologue, body;
    uint64_t generation = 0;
    bool is_running = false;
    std::vector<Register *> results; // one for each root

    // The register of a root, or null.
    const Register *result_for(NodeId id) const;

private:
    std::vector<NodeId> roots_;
    std::vector<std::unique_ptr<Register>> registers_;
};

} // namespace hldump::tool::eval
