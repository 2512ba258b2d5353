#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "api/json_writer.h"

namespace weighbridge {

enum class LogLevel : std::uint8_t { Debug, Info, Warning, Error };

// One JSON object a line on standard error, written by a thread of its own. `level` is debug, info, warning, error
// or off. Nothing is logged outside the life of this object.
class LogSession {
 public:
  explicit LogSession(const std::string& level);
  ~LogSession();
};

bool is_logged(LogLevel level);
// `fields` holds an object that is begun and not ended. Text from a client or a model goes through printable first.
void log_fields(LogLevel level, JsonWriter& fields);
void log_event(LogLevel level, std::string_view event, std::string_view detail);

}  // namespace weighbridge
