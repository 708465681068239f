// Serves a site to this machine alone, and only to whoever has its token.
#pragma once

#include "viewer/site.h"

namespace hldump::tool {

class HttpServer {
public:
    // Port 0 takes a free one. Refuses one that cannot be had.
    HttpServer(Site &site, int port);
    ~HttpServer();

    // With the token.
    std::string address() const;
    // Returns only if listening fails.
    void run();

private:
    struct Parts;
    std::unique_ptr<Parts> parts_;
};

} // namespace hldump::tool
