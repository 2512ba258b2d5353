#pragma once

#include <cstdint>
#include <string>

#include "server/http/message.h"
#include "server/options.h"

namespace weighbridge {

// What a route asks of its caller.
enum class Permission : std::uint8_t { Public, Read, Write };

// Who may ask what.
class Access {
 public:
  // With an empty `token` nobody needs one.
  Access(const ServeOptions& options, std::string token, bool on_loopback);

  // Refuses what a foreign web page made a browser send, and adds the CORS headers for an allowed one.
  void check_site(Exchange& exchange) const;
  void check_token(const HttpRequest& request, Permission needed) const;

 private:
  void check_host(std::string_view host) const;

  std::string token_;
  std::string read_token_;
  std::vector<std::string> origins_;
  std::vector<std::string> hosts_;
  bool on_loopback_;
};

bool is_preflight(const HttpRequest& request);
Response preflight_response();

}  // namespace weighbridge
