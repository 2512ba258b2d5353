#include "server/system/log.h"

#include <spdlog/async.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include "api/text.h"

namespace weighbridge {
namespace {

constexpr std::size_t kQueuedLines = 4096;  // Past this the oldest are dropped: a stuck reader stops no request.
constexpr spdlog::level::level_enum kLevels[] = {spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                                                 spdlog::level::err};

spdlog::logger* logger = nullptr;

}  // namespace

LogSession::LogSession(const std::string& level) {
  spdlog::init_thread_pool(kQueuedLines, 1);
  logger = spdlog::create_async_nb<spdlog::sinks::stderr_sink_st>("weighbridge").get();
  logger->set_pattern(R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l",%v)", spdlog::pattern_time_type::utc);
  logger->set_level(spdlog::level::from_str(level));
}

LogSession::~LogSession() {
  logger = nullptr;
  spdlog::shutdown();
}

bool is_logged(LogLevel level) { return logger != nullptr && logger->should_log(kLevels[static_cast<int>(level)]); }

void log_fields(LogLevel level, JsonWriter& fields) {
  if (!is_logged(level)) return;
  const std::string object = fields.end_object().take();
  logger->log(kLevels[static_cast<int>(level)], spdlog::string_view_t(object.data() + 1, object.size() - 1));
}

void log_event(LogLevel level, std::string_view event, std::string_view detail) {
  JsonWriter fields;
  log_fields(level, fields.begin_object().field("event", event).field("detail", printable(detail)));
}

}  // namespace weighbridge
