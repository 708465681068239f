// Tells when a scan reads a value that no later write changes, and so is the one that was stored.
//
//     f(r) += f(r - 1)     f(r - 1) is final
//     f(x) /= 2            unless this follows
#pragma once

#include "eval/region.h"
#include "eval/run.h"

namespace hldump::tool::eval {

class Evaluator;

// Whether an update reads its own Func in other places than it writes.
bool has_scan(const Func &func);

class LastWrites {
public:
    // Nothing where it cannot be told beforehand what the updates write.
    static std::optional<LastWrites> find(Evaluator &evaluator, FuncId func, const Region &region);

    FuncId func = 0;

    // Grows with the definition, and then with the point of its RDom.
    uint64_t time_of(size_t definition, const Lanes *variables, size_t lane) const;
    bool is_final(int64_t offset, uint64_t now) const {
        return times_[offset] < now;
    }

private:
    const Run *run_ = nullptr;
    std::vector<uint64_t> times_; // laid out as the region is
};

} // namespace hldump::tool::eval
