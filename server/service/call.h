#pragma once

#include <functional>
#include <string>

#include "server/http/message.h"
#include "server/service/jobs.h"
#include "server/service/lanes.h"
#include "server/service/metrics.h"
#include "server/service/response_cache.h"
#include "server/store/library.h"

namespace weighbridge {

// What lives as long as the server.
struct Services {
  Services(const ServeOptions& serve_options, Store& data);

  const ServeOptions& options;
  Store& store;
  Library library;
  Lanes lanes;
  ResponseCache cache;
  Metrics metrics;
  Jobs jobs;  // Last: a running job uses the others.
};

// What the handler of a route is given.
struct Call {
  Services& services;
  Exchange& exchange;
  RequestBody* body = nullptr;  // Null on the I/O thread.
  bool repeatable = false;      // Set by a handler whose answer stays true until a model is deleted.

  const HttpRequest& request() const { return exchange.request; }
  std::string placeholder(std::string_view name) const;  // Empty when the path has none such.
  bool is_async() const;

  // Hands the body over in runs. Past `limit` bytes it throws Failure::OverLimit, which names `flag`; when the
  // length is declared, that is before the client sends any.
  void read_body(std::uint64_t limit, std::string_view flag, const std::function<void(std::string_view)>& take) const;
  void refuse_declared_length_over(std::uint64_t limit, std::string_view flag) const;
  // For all but uploads.
  std::string whole_body() const;

  // Does `work` now, or as a job if the client prefers; so it must own all that it uses.
  Response finish_with(Work work) const;
};

}  // namespace weighbridge
