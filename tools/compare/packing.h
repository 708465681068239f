// Gathers the values of a stage whose records lie far apart, for work that needs no coordinates.
#pragma once

#include "reader/stitch.h"

namespace hldump::tool {

class Packer {
public:
    // It has room for all of the stage's values.
    explicit Packer(const Stage &stage);

    // Appends those that `other`, unless it is null, also has.
    void add(const Values &values, const Values *other = nullptr);
    // Of rank 1.
    Values values() const;

private:
    NewArray packed_;
    int64_t count_ = 0;
};

// Every value that the stage computed, once, and not necessarily at its coordinate.
Values load_packed(const Stage &stage);

} // namespace hldump::tool
