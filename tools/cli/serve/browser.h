// Opens a secret address in the user's browser. Other users can read a command line, so the browser is given a
// file that only its owner can read, and that leads on to the address.
#pragma once

#include <string>

namespace hldump::tool {

// Call it once. Refuses if no browser opened.
void open_browser(const std::string &address);

// Removes that file, if there is one. A signal handler may call it.
void remove_launch_page();

} // namespace hldump::tool
