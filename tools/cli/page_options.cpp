#include "cli/page_options.h"

namespace hldump::tool {

void PageOptions::declare(Command &command) {
    Option second = {"OTHER", "OTHER", "A second run, to compare with the first",
                     [this](const std::string &text) { other = text; }};
    second.optional = true;
    command.options.insert(command.options.begin(),
                           {text_option("RUN", "RUN", "A file, FILE:NAME or a directory", run), second});
    command.options.push_back(
        flag_option("--wraps", "Count integers that wrapped and changed a stored value as findings", wraps));
    command.options.push_back(accept_option(accept));
    declare_diff_options(command, options);
    input.declare(command, 2);
}

std::unique_ptr<Subject> PageOptions::open(Terminal &terminal) const {
    Dump a = input.open(run, terminal);
    std::optional<Dump> b = other ? std::optional(input.open(*other, terminal)) : std::nullopt;
    return std::make_unique<Subject>(std::move(a), std::move(b), input.selection, options, wraps, accept);
}

} // namespace hldump::tool
