// Notes which call last changed each setting of a schedule. A setting that was changed by a call that no
// hook saw has no call site.
#pragma once

#include <memory>

#include "halide_version.h"

namespace hldump::internal {

struct CallSite;
using CallSitePtr = std::shared_ptr<const CallSite>;

// `here` gives the present call stack. Hooks that this Halide does not allow are left out.
void observe_directives(CallSitePtr (*here)());

// By the names in schedule_settings.h. A specialization also has "specialize", and a definition
// may have "specialize_fail".
using SettingSites = std::map<std::string, CallSitePtr>;

SettingSites setting_sites(const Function &function);
// `stage` is 0 for the pure definition and its specializations, and 1 for the first update.
SettingSites setting_sites(const Function &function, size_t stage, const Definition &definition);
SettingSites setting_sites(const Parameter &parameter);

} // namespace hldump::internal
