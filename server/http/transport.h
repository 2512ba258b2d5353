#pragma once

#include <functional>
#include <memory>
#include <string>

#include "server/http/message.h"
#include "server/options.h"

namespace weighbridge {

// HTTP/1.1 on one I/O thread, with a coroutine for each connection.
class Transport {
 public:
  // Listens. Throws when the address cannot be had.
  explicit Transport(const ServeOptions& options);
  ~Transport();

  bool is_loopback() const;
  std::string url() const;

  // Serves on the calling thread. SIGTERM or SIGINT calls `on_stop`, and this returns once the requests in flight
  // are answered. A second signal ends the process.
  void run(Handler& handler, const std::function<void()>& on_stop);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// The status with which a server answers GET `path`. Throws when there is no answer in a few seconds.
int fetch_status(const std::string& host, std::uint16_t port, const std::string& path);

}  // namespace weighbridge
