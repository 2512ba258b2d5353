#pragma once

#include <chrono>
#include <exception>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "api/operation.h"
#include "server/http/problem.h"
#include "server/http/target.h"

namespace weighbridge {

struct HttpRequest {
  std::string method;
  std::string target;
  Fields headers;  // With names in lower case.
  std::optional<std::uint64_t> content_length;
  std::string_view peer;
  bool over_capacity = false;  // Its connection is one more than the server allows.

  std::string_view header(std::string_view name) const;  // Empty when absent.
  // Whether a header such as Accept has `item` in its list, without q=0.
  bool lists(std::string_view name, std::string_view item) const;
};

// The body of a request. Reading blocks, so it happens off the I/O thread.
class RequestBody {
 public:
  virtual ~RequestBody() = default;
  // Fills `buffer`, or less of it at the end of the body. Throws when the client goes or is too slow.
  virtual std::size_t read(std::span<char> buffer) = 0;
};

struct Route;

// One request, from its header to the last byte of its answer.
struct Exchange {
  HttpRequest request;
  Job job;  // Cancelled when the client has gone.
  std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();

  std::string id;
  Target target;
  const Route* route = nullptr;
  Fields placeholders;
  std::uint64_t cache_epoch = 0;

  std::shared_ptr<const Response> response;  // Perhaps shared with other exchanges,
  Fields headers;                            // which these are not.
  std::shared_ptr<const void> leftovers;     // Slow to free, so it is kept until the answer is out.
  std::uint64_t bytes_received = 0;
  std::uint64_t bytes_sent = 0;
  std::string trouble;  // Why it failed, for the log.

  void answer(Response content) { response = std::make_shared<const Response>(std::move(content)); }
  // Answers with the problem document for `error`.
  void refuse(const std::exception_ptr& error);
};

// What the transport serves. Only `work` runs off the I/O thread, and only it may throw: the error is the answer.
class Handler {
 public:
  virtual ~Handler() = default;
  // Answers, if that takes no disk and no computing.
  virtual void begin(Exchange& exchange) = 0;
  virtual void work(Exchange& exchange, RequestBody& body) = 0;
  virtual void end(const Exchange& exchange) = 0;
  virtual void count_connections(std::size_t open) = 0;
};

// Adds the members of the JSON object in `text`, which an error calls `what`. Blank text has none.
void add_json_members(std::string_view text, std::string_view what, Parameters& parameters);
void add_members(const Value::Map& members, Parameters& parameters);

bool is_text(std::string_view content_type);

}  // namespace weighbridge
