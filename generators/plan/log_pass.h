#pragma once

#include "../hooks/halide_version.h"

namespace hldump::internal {

// Prints the statement if HLDUMP_LOG_PASSES is 1, and returns it.
inline Stmt logged(const char *pass, Stmt s) {
    const char *setting = std::getenv("HLDUMP_LOG_PASSES");
    if (setting != nullptr && std::string_view(setting) == "1") {
        std::cerr << "hldump: after " << pass << ":\n" << s << "\n";
    }
    return s;
}

} // namespace hldump::internal
