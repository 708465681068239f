// The result of why, as docs/scripting.md gives it.
#pragma once

#include "diagnose/why/why.h"
#include "present/json.h"

namespace hldump::tool {

Json why_json(const WhyResult &result);

// {"a", "b"}, each with "expression" and "parts".
Json change_json(const DefinitionChange &change);

} // namespace hldump::tool
