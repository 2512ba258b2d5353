#include "server/http/response_head.h"

#include <algorithm>
#include <ctime>

namespace weighbridge {
namespace {

// A value may hold text from a model, which must not be able to start a header of its own.
void add_header(std::string& head, std::string_view name, std::string_view value) {
  head.append(name).append(": ").append(value);
  const auto is_control = [](unsigned char letter) { return letter < ' ' || letter == 0x7F; };
  std::replace_if(head.end() - std::ssize(value), head.end(), is_control, '_');
  head += "\r\n";
}

std::string_view current_date() {
  thread_local std::time_t formatted = 0;
  thread_local char text[32];
  if (const std::time_t now = std::time(nullptr); now != formatted) {
    std::tm parts{};
    std::strftime(text, sizeof(text), "%a, %d %b %Y %H:%M:%S GMT", gmtime_r(&now, &parts));
    formatted = now;
  }
  return text;
}

}  // namespace

std::string response_head(const Exchange& exchange, Framing framing, bool keep_alive) {
  const Response& response = *exchange.response;
  std::string head;
  head.reserve(512);
  fmt::format_to(std::back_inserter(head), "HTTP/1.1 {} {}\r\n", response.status, reason_phrase(response.status));
  add_header(head, "Date", current_date());
  if (!response.content_type.empty()) add_header(head, "Content-Type", response.content_type);
  if (framing == Framing::Chunks) add_header(head, "Transfer-Encoding", "chunked");
  if (framing == Framing::Length && response.status != 204 && response.status != 304) {
    add_header(head, "Content-Length", std::to_string(response.body.size()));
  }
  add_header(head, "Connection", keep_alive ? "keep-alive" : "close");
  add_header(head, "X-Content-Type-Options", "nosniff");
  if (!exchange.id.empty()) add_header(head, "X-Request-Id", exchange.id);
  for (const Fields* fields : {&response.headers, &exchange.headers}) {
    for (const auto& [name, value] : *fields) add_header(head, name, value);
  }
  head += "\r\n";
  return head;
}

}  // namespace weighbridge
