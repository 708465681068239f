// Gives the interpreter a frame of a capture.
#pragma once

#include "eval/run.h"
#include "reader/dump.h"

namespace hldump::tool {

// Parses each algorithm once, however many frames share it.
class Interpreters {
public:
    // Null for a frame without an algorithm. The run has all of the frame's stages, selected or not,
    // and may outlive both the frame and this. Refuses an algorithm that is damaged.
    std::shared_ptr<const eval::Run> run_of(const Frame &frame);
    std::shared_ptr<const ir::Algorithm> algorithm_of(const Frame &frame);

private:
    using Key = std::pair<std::shared_ptr<const AlgorithmText>, bool>; // and whether the frame flushes subnormals
    std::map<Key, std::shared_ptr<const ir::Algorithm>> algorithms_;
};

} // namespace hldump::tool
