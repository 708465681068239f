// The arguments that view and serve share.
#pragma once

#include "cli/options.h"
#include "viewer/model/subject.h"

namespace hldump::tool {

// It must outlive the command.
struct PageOptions {
    std::string run;
    std::optional<std::string> other;
    InputOptions input;
    DiffOptions options;
    bool wraps = false;
    std::vector<Acceptance> accept;

    void declare(Command &command);
    std::unique_ptr<Subject> open(Terminal &terminal) const;
};

} // namespace hldump::tool
