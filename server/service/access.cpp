#include "server/service/access.h"

#include <algorithm>

#include <arpa/inet.h>
#include <openssl/crypto.h>

#include "decoders/strings.h"

namespace weighbridge {
namespace {

bool contains(const std::vector<std::string>& list, std::string_view item) {
  return std::find(list.begin(), list.end(), item) != list.end();
}

std::string name_without_port(std::string_view host) {
  return lower_case(host.substr(0, host.starts_with('[') ? host.find(']') + 1 : host.find(':')));
}

bool is_loopback_name(const std::string& name) {
  in_addr address{};
  if (inet_pton(AF_INET, name.c_str(), &address) == 1) return ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET;
  return name == "localhost" || name == "[::1]";
}

std::string checked_origin(std::string_view given) {
  if (given.ends_with('/')) given.remove_suffix(1);
  const std::size_t scheme = given.find("://");
  if (scheme == std::string_view::npos || given.find_first_of("/*", scheme + 3) != std::string_view::npos) {
    fail(Failure::BadRequest, "--allow-origin takes one origin such as https://tools.example.com, not \"{}\"", given);
  }
  return lower_case(given);
}

// In constant time, so that the time taken tells nothing of the token's content.
bool is_token(std::string_view given, const std::string& token) {
  return !token.empty() && given.size() == token.size() && CRYPTO_memcmp(given.data(), token.data(), token.size()) == 0;
}

}  // namespace

Access::Access(const ServeOptions& options, std::string token, bool on_loopback)
    : token_(std::move(token)), read_token_(options.read_token), on_loopback_(on_loopback) {
  // A secret that is made from a file often ends with a line break, which no header can carry.
  for (std::string* secret : {&token_, &read_token_}) {
    const std::size_t last = secret->find_last_not_of(" \t\r\n");
    if (last == std::string::npos && !secret->empty()) fail(Failure::BadRequest, "a token cannot be only blanks");
    secret->erase(last + 1);
  }
  if (is_token(read_token_, token_)) fail(Failure::BadRequest, "--read-token must differ from --token");
  for (const std::string& origin : options.allowed_origins) origins_.push_back(checked_origin(origin));
  for (const std::string& host : options.allowed_hosts) hosts_.push_back(name_without_port(host));
  hosts_.push_back(name_without_port(options.host));
}

// A page whose own name was made to resolve to 127.0.0.1 counts as the same origin, and only Host gives it away.
void Access::check_host(std::string_view host) const {
  if (!on_loopback_ || host.empty()) return;
  const std::string name = name_without_port(host);
  if (is_loopback_name(name) || contains(hosts_, name)) return;
  fail(Failure::Forbidden, "the Host {} is not this machine: use localhost, or start the server with --allow-host",
       name.substr(0, 255));
}

void Access::check_site(Exchange& exchange) const {
  const std::string_view host = exchange.request.header("host");
  check_host(host);
  if (!origins_.empty()) exchange.headers.emplace_back("Vary", "Origin");
  const std::string origin = lower_case(exchange.request.header("origin"));
  if (origin.empty()) return;
  if (contains(origins_, origin)) {
    exchange.headers.emplace_back("Access-Control-Allow-Origin", origin);
    exchange.headers.emplace_back("Access-Control-Expose-Headers", "*");
  } else if (origin != "http://" + lower_case(host) && origin != "https://" + lower_case(host)) {
    fail(Failure::Forbidden, "pages of {} may not call this server: start it with --allow-origin to let them",
         origin.substr(0, 255));
  }
}

void Access::check_token(const HttpRequest& request, Permission needed) const {
  if (token_.empty() || needed == Permission::Public) return;
  std::string_view credentials = request.header("authorization");
  if (lower_case(take_until(credentials, ' ')) != "bearer") {
    fail(Failure::Unauthorized, "this server needs a token: send the header \"Authorization: Bearer TOKEN\"");
  }
  if (is_token(trimmed(credentials), token_)) return;
  if (!is_token(trimmed(credentials), read_token_))
    fail(Failure::Unauthorized, "the bearer token is not this server's");
  if (needed == Permission::Write) fail(Failure::Forbidden, "this token is read-only: it cannot upload or delete");
}

bool is_preflight(const HttpRequest& request) {
  return request.method == "OPTIONS" && !request.header("access-control-request-method").empty();
}

Response preflight_response() {
  return {
      .status = 204,
      .headers = {{"Access-Control-Allow-Methods", "GET, HEAD, POST, PUT, DELETE"},
                  {"Access-Control-Allow-Headers", "Authorization, Content-Type, Prefer, If-None-Match, X-Request-Id"},
                  {"Access-Control-Max-Age", "600"}}};
}

}  // namespace weighbridge
