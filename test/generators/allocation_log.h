// A lowering pass that has a pipeline report each allocation as it runs, on the stack or the heap.
#pragma once

#include <mutex>

#include "Halide.h"

namespace test {

class AllocationLog : public Halide::Internal::IRMutator {
public:
    using Sizes = std::set<std::pair<std::string, int>>; // names and bytes

    // Since the last call.
    static Sizes take() {
        return std::exchange(sizes, {});
    }

    static void add_to(Halide::Pipeline pipeline) {
        auto externs = pipeline.get_jit_externs();
        externs.insert_or_assign("log_allocation", Halide::JITExtern(log));
        pipeline.set_jit_externs(externs);
        pipeline.add_custom_lowering_pass(new AllocationLog);
    }

private:
    static inline Sizes sizes;

    static int log(const char *name, int bytes) {
        static std::mutex mutex;
        const std::lock_guard<std::mutex> lock(mutex);
        sizes.emplace(name, bytes);
        return 0;
    }

    using IRMutator::visit;

    Halide::Internal::Stmt visit(const Halide::Internal::Allocate *node) override {
        using namespace Halide::Internal;
        Halide::Expr bytes = node->type.bytes();
        for (const Halide::Expr &extent : node->extents) {
            bytes *= Halide::cast<int>(extent);
        }
        // The rest of a name can have a counter in it.
        const std::string func = node->name.substr(0, node->name.find('.'));
        const Halide::Expr report =
            Call::make(bytes.type(), "log_allocation", {Halide::Expr(func), bytes}, Call::Extern);
        return Block::make(Evaluate::make(report), IRMutator::visit(node));
    }
};

} // namespace test
