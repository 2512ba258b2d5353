#include "server/service/service.h"

#include <algorithm>

#include "api/text.h"
#include "decoders/strings.h"
#include "server/service/encoding.h"
#include "server/service/routes.h"
#include "server/system/log.h"

namespace weighbridge {
namespace {

constexpr std::chrono::seconds kHousekeepingPeriod{1};
constexpr std::uint64_t kTicksPerTidy = 60;
constexpr std::size_t kMaxLoggedBytes = 1000;
constexpr std::size_t kTagDigits = 32;

bool only_reads(const HttpRequest& request) { return request.method == "GET" || request.method == "HEAD"; }

std::string cache_key(const HttpRequest& request) {
  return std::string{wants_text(request) ? 't' : 'j', accepts_gzip(request) ? 'z' : 'p'} + request.target;
}

LogLevel level_of(const Exchange& exchange) {
  const int status = exchange.response->status;
  if (status >= 500) return status == 503 ? LogLevel::Warning : LogLevel::Error;
  const std::string_view path = exchange.route != nullptr ? exchange.route->path : "";
  const bool is_probe = status == 200 && (path == "/healthz" || path == "/readyz" || path == "/metrics");
  return is_probe && exchange.request.header("x-request-id").empty() ? LogLevel::Debug : LogLevel::Info;
}

// Neither the query nor any header is logged, so a token cannot be, wherever a client puts it.
void log_request(const Exchange& exchange, double seconds) {
  const LogLevel level = level_of(exchange);
  if (!is_logged(level)) return;
  const auto safe = [](std::string_view text) { return printable(text.substr(0, kMaxLoggedBytes)); };
  std::string_view target = exchange.request.target;
  JsonWriter fields;
  fields.begin_object().field("event", "request").field("request_id", exchange.id).field("peer", exchange.request.peer);
  fields.field("method", safe(exchange.request.method)).field("path", safe(take_until(target, '?')));
  fields.field("status", exchange.response->status).field("microseconds", static_cast<std::uint64_t>(seconds * 1e6));
  fields.field("received", exchange.bytes_received).field("sent", exchange.bytes_sent);
  // The detail of a 400 may quote the query.
  if (!exchange.trouble.empty() && exchange.response->status != 400) fields.field("detail", safe(exchange.trouble));
  log_fields(level, fields);
}

}  // namespace

Service::Service(const ServeOptions& options, Store& store, Access access)
    : access_(std::move(access)),
      services_(options, store),
      housekeeping_(kHousekeepingPeriod, [this] { keep_house(); }) {
  services_.metrics.free_disk_bytes = free_bytes(store.models_folder());
}

void Service::keep_house() {
  try {
    const std::uint64_t max_age = services_.options.max_age_seconds;
    if (++ticks_ % (max_age == 0 ? kTicksPerTidy : std::clamp<std::uint64_t>(max_age / 10, 1, kTicksPerTidy)) == 0) {
      services_.store.tidy();
    }
    services_.cache.notice_remote_changes();
    services_.library.close_deleted();
    services_.metrics.free_disk_bytes = free_bytes(services_.store.models_folder());
  } catch (const std::exception& error) {
    log_event(LogLevel::Warning, "housekeeping failed", error.what());
  }
}

std::string Service::id_for(const HttpRequest& request) {
  const std::string_view given = request.header("x-request-id");
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '-' || letter == '_';
  };
  if (!given.empty() && given.size() <= 64 && std::all_of(given.begin(), given.end(), is_plain)) {
    return std::string(given);
  }
  return fmt::format("{:.6}-{:x}", services_.store.process(), ++requests_);
}

void Service::admit(Exchange& exchange) {
  const HttpRequest& request = exchange.request;
  access_.check_site(exchange);
  if (is_preflight(request)) return exchange.answer(preflight_response());
  exchange.target = parse_target(request.target);
  find_route(exchange);
  const Route& route = *exchange.route;
  access_.check_token(request, route.permission);
  Call call{services_, exchange};
  if (route.thread == Route::Thread::Io) return exchange.answer(route.handle(call));
  if (request.over_capacity) {
    fail(Failure::Busy, "the server has its {} connections (--max-connections): try again shortly",
         services_.options.max_connections);
  }
  if (route.operation == nullptr || !only_reads(request) || call.is_async()) return;
  ResponseCache::Found found = services_.cache.find(cache_key(request));
  exchange.response = std::move(found.response);
  exchange.cache_epoch = found.epoch;
  if (exchange.response) ++services_.metrics.cache_hits;
}

void Service::begin(Exchange& exchange) {
  try {
    exchange.id = id_for(exchange.request);
    admit(exchange);
    if (exchange.response) answer_not_modified(exchange);
  } catch (...) {
    exchange.refuse(std::current_exception());
  }
}

void Service::work(Exchange& exchange, RequestBody& body) {
  const HttpRequest& request = exchange.request;
  Call call{services_, exchange, &body};
  Response response = exchange.route->handle(call);
  compress_for(request, response);
  const bool is_whole_view = only_reads(request) && response.status == 200 && !response.more && !response.body.empty();
  if (is_whole_view) add_validator(response, sha256(response.body).hex().substr(0, kTagDigits));
  exchange.answer(std::move(response));
  if (is_whole_view && call.repeatable)
    services_.cache.insert(cache_key(request), exchange.response, exchange.cache_epoch);
  answer_not_modified(exchange);
}

void Service::end(const Exchange& exchange) {
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - exchange.start;
  static constexpr std::string_view kMethods[] = {"GET", "HEAD", "POST", "PUT", "DELETE", "OPTIONS"};
  const auto* method = std::find(std::begin(kMethods), std::end(kMethods), exchange.request.method);
  Metrics& metrics = services_.metrics;
  metrics.count_request(exchange.route != nullptr ? exchange.route->path : "none",
                        method != std::end(kMethods) ? *method : "other", exchange.response->status, time.count());
  metrics.bytes_received += exchange.bytes_received;
  metrics.bytes_sent += exchange.bytes_sent;
  log_request(exchange, time.count());
}

}  // namespace weighbridge
