#include "assumptions.h"

namespace hldump::internal {

void refuse(const std::string &why) {
    _halide_user_assert(false) << "hldump: " << why << "\n";
    std::abort();
}

std::string Assumption::message(const std::string &evidence) const {
    return "the assumption \"" + std::string(name) + "\" does not hold for Halide " +
           std::to_string(HLDUMP_COMPILER_MAJOR) + ".\nAssumed: " + statement + "\nFound: " + evidence +
           "\nThe code that depends on it is in hldump's generators/hooks.";
}

Conventions &conventions() {
    static Conventions known;
    return known;
}

} // namespace hldump::internal
