#pragma once

#include <string_view>

#include "decoders/error.h"
#include "decoders/value.h"

namespace weighbridge {

// Strict JSON, after an optional byte-order mark. Throws `failure` with a message that starts with `what`.
Value parse_json(std::string_view text, std::string_view what, Failure failure = Failure::Damaged);

std::string_view without_byte_order_mark(std::string_view text);

}  // namespace weighbridge
