// Where in the user's C++ or Python each definition and directive was written.
#pragma once

#include "written_funcs.h"

namespace hldump::internal {

// Notes the Func's latest definition, with the present call stack. Linking this file makes that happen
// for every definition, where Halide can be observed.
void note_definition(const Function &function);

// "file:line" of the directive behind each setting of hooks/schedule_settings.h, where that is known.
using SettingLines = std::map<std::string, std::string>;

struct DefinitionLines {
    SettingLines settings;
    std::vector<DefinitionLines> specializations;
};

struct ScheduleLines {
    SettingLines settings;
    std::vector<DefinitionLines> definitions;
};

struct SourceLines {
    // "file:line" for a Func's pure or extern definition and then each update, or empty where it is not known.
    std::map<std::string, std::vector<std::string>> by_func;
    // Of each such line's text. The tool shows only text that matches, so a capture neither discloses
    // the source nor can make its reader disclose a file.
    std::map<std::string, std::string> hashes;
    std::map<std::string, ScheduleLines> schedules; // by Func
    std::map<std::string, SettingLines> arguments;
};

SourceLines source_lines_of(const std::vector<Function> &outputs, const WrittenFuncs &written);

} // namespace hldump::internal
