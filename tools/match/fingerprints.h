// Hashes of expressions, by which two algorithms are searched for what is the same or alike.
#pragma once

#include <functional>

#include "ir/algorithm.h"

namespace hldump::tool {

using Fingerprint = uint64_t;

Fingerprint mixed(Fingerprint seed, uint64_t more);
Fingerprint of_text(const std::string &text);

// One for each node. `referent` stands for the Func or the argument that a node names; without it, all are alike.
std::vector<Fingerprint> node_fingerprints(const ir::Definition &definition,
                                           const std::function<Fingerprint(const ir::Node &)> &referent = {});
Fingerprint whole_fingerprint(const ir::Definition &definition, const std::vector<Fingerprint> &nodes);

// The operations and subexpressions, sorted, whatever they read.
using Features = std::vector<Fingerprint>;
Features features_of(const ir::Definition &definition);
Features features_of(const ir::Func &func);
Features features_of(const ir::Algorithm &algorithm); // but for its wrappers

// From 0 to 1.
double likeness(const Features &a, const Features &b);

} // namespace hldump::tool
