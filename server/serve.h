#pragma once

#include <string>

#include "server/options.h"

namespace weighbridge {

// Serves until SIGTERM or SIGINT, and returns the exit status.
int serve(const ServeOptions& options);

// Exit status 0 if the server at this address answers `path` with 200, and 1 otherwise.
int probe_server(const std::string& host, std::uint16_t port, const std::string& path);

}  // namespace weighbridge
