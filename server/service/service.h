#pragma once

#include <cstdint>
#include <string>

#include "server/service/access.h"
#include "server/service/call.h"

namespace weighbridge {

// Takes each request through access, routing, the cache and its handler, and accounts for it.
class Service final : public Handler {
 public:
  Service(const ServeOptions& options, Store& store, Access access);

  void begin(Exchange& exchange) override;
  void work(Exchange& exchange, RequestBody& body) override;
  void end(const Exchange& exchange) override;
  void count_connections(std::size_t open) override { services_.metrics.connections = open; }

 private:
  std::string id_for(const HttpRequest& request);
  void admit(Exchange& exchange);
  void keep_house();

  Access access_;
  Services services_;
  std::uint64_t requests_ = 0;
  std::uint64_t ticks_ = 0;
  Ticker housekeeping_;
};

}  // namespace weighbridge
