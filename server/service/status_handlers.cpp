// The routes that are about the server, not about a model.

#include <fmt/format.h>

#include "api/json_writer.h"
#include "server/service/call.h"
#include "server/service/encoding.h"
#include "server/service/handlers.h"
#include "server/version.h"
#include "server/web/assets.h"

namespace weighbridge {
namespace {

constexpr std::string_view kContentSecurityPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob: data:; font-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

std::optional<WebAsset> asset_at(const Target& target) {
  return find_web_asset(fmt::format("/{}", fmt::join(target.segments, "/")));
}

Response status_response(std::string_view status) {
  return json_response(to_json(Value::Map{{"status", status}, {"version", version()}}));
}

}  // namespace

Response get_health(Call& /*call*/) { return status_response("ok"); }

// A full disk leaves it ready: it can still answer about models, and delete them.
Response get_readiness(Call& call) {
  const Store& store = call.services.store;
  if (!stamp_of(store.models_folder()) || !stamp_of(store.process_folder(store.process()))) {
    fail(Failure::Busy, "the data folder has gone or was emptied: restore it and restart the server");
  }
  return status_response("ready");
}

Response get_metrics(Call& call) {
  const Services& services = call.services;
  return {200, "text/plain; version=0.0.4; charset=utf-8",
          services.metrics.render(services.lanes.load(), services.options.threads)};
}

bool is_asset(const Target& target) { return asset_at(target).has_value(); }

Response get_asset(Call& call) {
  const std::optional<WebAsset> asset = asset_at(call.exchange.target);
  if (!asset) fail(Failure::NotFound, "this build does not hold that page");
  const bool gzip = !asset->gzipped.empty() && accepts_gzip(call.request());
  Response response{200, std::string(asset->content_type), std::string(gzip ? asset->gzipped : asset->bytes)};
  response.headers = {{"Content-Security-Policy", std::string(kContentSecurityPolicy)},
                      {"Referrer-Policy", "no-referrer"},
                      {"Vary", "Accept-Encoding"}};
  if (gzip) response.headers.emplace_back("Content-Encoding", "gzip");
  add_validator(response, build_id() + (gzip ? "-gzip" : ""));
  return response;
}

Response get_job(Call& call) { return call.services.jobs.status(call.placeholder("job")); }

Response delete_job(Call& call) {
  call.services.jobs.cancel(call.placeholder("job"));
  return {.status = 204};
}

}  // namespace weighbridge
