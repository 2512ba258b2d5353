#pragma once

#include <cstdint>
#include <string>

#include "server/http/message.h"

namespace weighbridge {

enum class Framing : std::uint8_t { Length, Chunks, UntilClose };

// The status line and headers of exchange.response, with the empty line that ends them.
std::string response_head(const Exchange& exchange, Framing framing, bool keep_alive);

}  // namespace weighbridge
