#include "server/service/routes.h"

#include <algorithm>

#include <fmt/format.h>

#include "server/service/handlers.h"

namespace weighbridge {
namespace {

std::vector<Route> own_routes() {
  using enum Permission;
  constexpr auto kAtOnce = Route::Thread::Io;
  return {
      {{"GET"}, "/healthz", Public, get_health, kAtOnce},
      {{"GET"}, "/readyz", Public, get_readiness},
      {{"GET"}, "/metrics", Read, get_metrics, kAtOnce},
      {{"GET"}, "/", Public, get_asset, kAtOnce},
      {{"GET"}, "/docs", Public, get_asset, kAtOnce},
      {{"GET"}, "/openapi.json", Public, get_asset, kAtOnce},
      {{"PUT"}, "/v1/upload/{filename}", Write, upload_model},
      {{"PUT"}, "/v1/upload", Write, upload_model},
      {{"POST"}, "/v1/models", Write, upload_model},
      {{"GET"}, "/v1/models", Read, list_models},
      {{"DELETE"}, "/v1/models/{id}", Write, delete_model},
      {{"PUT"}, "/v1/blobs/{sha256}", Write, put_blob},
      {{"HEAD"}, "/v1/blobs/{sha256}", Read, head_blob},
      {{"POST", "PUT"}, "/v1/check", Read, check_upload},
      {{"POST", "PUT"}, "/v1/check/{filename}", Read, check_upload},
      {{"GET"}, "/v1/jobs/{job}", Read, get_job},
      {{"DELETE"}, "/v1/jobs/{job}", Read, delete_job},
  };
}

bool has_method(const Route& route, std::string_view method) {
  return std::find(route.methods.begin(), route.methods.end(), method) != route.methods.end();
}

}  // namespace

const std::vector<Route>& routes() {
  static const std::vector<Route> all = [] {
    std::vector<Route> list = own_routes();
    for (const Operation& operation : operations()) {
      if (operation.methods.empty()) continue;
      list.push_back({operation.methods, operation.path, Permission::Read, call_operation, {}, &operation});
    }
    return list;
  }();
  return all;
}

void find_route(Exchange& exchange) {
  const std::string& method = exchange.request.method;
  std::vector<std::string_view> allowed;
  const auto takes = [&](const Route& route) {
    exchange.route = &route;
    if (has_method(route, method) || (method == "HEAD" && has_method(route, "GET"))) return true;
    allowed.insert(allowed.end(), route.methods.begin(), route.methods.end());
    if (has_method(route, "GET") && !has_method(route, "HEAD")) allowed.emplace_back("HEAD");
    return false;
  };
  for (const Route& route : routes()) {
    std::optional<Fields> placeholders = match_path(route.path, exchange.target.segments);
    if (!placeholders || !takes(route)) continue;
    exchange.placeholders = std::move(*placeholders);
    return;
  }
  // The scripts and styles of the page.
  static const Route other_assets{{"GET"}, "/{asset}", Permission::Public, get_asset, Route::Thread::Io};
  if (allowed.empty() && is_asset(exchange.target) && takes(other_assets)) return;
  if (allowed.empty()) fail(Failure::NotFound, "there is no such path: /docs lists them all");
  const std::string list = fmt::format("{}", fmt::join(allowed, ", "));
  exchange.headers.emplace_back("Allow", list);
  fail(kMethodNotAllowed, "{} takes {}, not {}", exchange.route->path, list, method.substr(0, 20));
}

}  // namespace weighbridge
