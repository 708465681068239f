// Asks Halide which Funcs a pipeline stores, to compare with what its capture holds.
#pragma once

#include <fstream>

#include "Halide.h"

namespace test {

// A lowering pass that writes the name of each Func that has a production, on a line of its own.
class ListProducedFuncs : public Halide::Internal::IRMutator {
public:
    explicit ListProducedFuncs(const std::string &path) : file(path) {
    }

private:
    std::ofstream file;

    using IRMutator::visit;

    Halide::Internal::Stmt visit(const Halide::Internal::ProducerConsumer *node) override {
        file << node->name << std::endl;
        return IRMutator::visit(node);
    }
};

} // namespace test
