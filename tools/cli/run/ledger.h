// What the processes under `hldump run` have to say that no capture of theirs can.
#pragma once

#include <string>
#include <vector>

#include "../../../runtime/base/run_protocol.h"
#include "reader/gap.h"

namespace hldump::tool {

class RunLedger {
public:
    RunLedger();
    RunLedger(const RunLedger &) = delete;
    RunLedger &operator=(const RunLedger &) = delete;
    ~RunLedger();

    int id() const {
        return id_;
    }
    bool has(run::Note note) const;
    std::vector<Gap> gaps() const;

private:
    int id_;
    run::Ledger *shared_;
};

} // namespace hldump::tool
