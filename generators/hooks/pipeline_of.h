#pragma once

#include "halide_version.h"

namespace hldump::internal {

// The Pipeline that output.realize() uses.
Pipeline pipeline_of(Func &output);

// Refers to a Pipeline without keeping it alive, for use by one of its own passes.
class UnownedPipeline {
public:
    explicit UnownedPipeline(const Pipeline &pipeline);

    Pipeline get() const;

    bool operator==(const UnownedPipeline &other) const {
        return contents == other.contents;
    }

private:
    PipelineContents *contents;
};

} // namespace hldump::internal
