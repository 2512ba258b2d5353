#pragma once

// Asio and Beast take long to compile, so this header is for transport.cpp alone.

#include <chrono>
#include <utility>

#include <boost/asio/awaitable.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/beast/core/buffers_suffix.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/read.hpp>

#include "decoders/strings.h"
#include "server/http/response_head.h"
#include "server/http/socket_body.h"
#include "server/options.h"
#include "server/system/workers.h"

namespace weighbridge {

namespace asio = boost::asio;

inline auto reporting_to(boost::system::error_code& error) { return asio::redirect_error(asio::use_awaitable, error); }

// One client. All of it runs on the I/O thread, but for what it hands to `off_thread`.
class Connection {
 public:
  using Clock = std::chrono::steady_clock;

  struct Shared {
    const ServeOptions& options;
    Handler& handler;
    Workers workers{};
    bool draining = false;
  };

  Connection(Shared& shared, asio::ip::tcp::socket socket, bool over_capacity)
      : shared_(shared),
        socket_(std::move(socket)),
        descriptor_(socket_.native_handle()),
        over_capacity_(over_capacity) {}

  asio::awaitable<void> serve() {
    socket_.set_option(asio::ip::tcp::no_delay(true));
    endpoint_ = socket_.remote_endpoint();
    peer_ = endpoint_.address().to_string();
    for (bool reusable = true; reusable;) reusable = co_await serve_request();
  }

  // Called a few times a second, which costs far less than a timer for each read and write.
  void inspect(Clock::time_point now) {
    if (waited_for_ != nullptr && has_hung_up(descriptor_)) waited_for_->cancel();
    if (shared_.draining && idle_) deadline_ = std::min(deadline_, now + kLastChance);
    boost::system::error_code ignored;
    if (now >= deadline_) socket_.close(ignored);
  }

 private:
  static constexpr std::uint32_t kMaxHeaderBytes = 64 << 10;
  static constexpr std::size_t kMaxBufferBytes = 4 * kMaxHeaderBytes;
  static constexpr std::chrono::milliseconds kLastChance{100};  // For a request that is already on its way.
  static constexpr std::chrono::seconds kOverCapacityTimeout{2};

  asio::awaitable<bool> serve_request() {
    RequestParser parser;
    parser.header_limit(kMaxHeaderBytes);
    parser.body_limit(UINT64_MAX);  // Each route has its own.
    boost::system::error_code error;
    expire_after(timeout());
    idle_ = true;
    co_await http::async_read_header(socket_, buffer_, parser, reporting_to(error));
    idle_ = false;
    // Beast would take such a body for the next request, which a proxy in front does not.
    if (!error && !parser.chunked() && parser.get().count(http::field::transfer_encoding) != 0) {
      error = http::error::bad_transfer_encoding;
    }
    if (error && !is_malformed(error)) co_return false;

    Exchange exchange;
    exchange.request.peer = peer_;
    if (error) {
      exchange.refuse(std::make_exception_ptr(malformed_request(error)));
    } else {
      describe(parser, exchange.request);
      shared_.handler.begin(exchange);
    }
    bool all_read = !error && parser.is_done();
    if (!exchange.response) all_read = co_await work(exchange, parser);

    const bool can_chunk = !error && parser.get().version() >= 11;
    const Framing framing = !exchange.response->more ? Framing::Length
                            : can_chunk              ? Framing::Chunks
                                                     : Framing::UntilClose;
    const bool keep_alive =
        all_read && parser.keep_alive() && framing != Framing::UntilClose && !shared_.draining && !over_capacity_;
    const bool sent = co_await respond(exchange, framing, keep_alive);
    shared_.handler.end(exchange);
    if (framing != Framing::Length || exchange.leftovers) co_await release(exchange);
    if (sent && !all_read) co_await discard_input();
    co_return sent&& keep_alive;
  }

  void describe(const RequestParser& parser, HttpRequest& request) const {
    request.method = parser.get().method_string();
    request.target = parser.get().target();
    for (const auto& field : parser.get()) request.headers.emplace_back(lower_case(field.name_string()), field.value());
    if (!parser.chunked()) request.content_length = parser.content_length().value_or(0);
    request.over_capacity = over_capacity_;
  }

  // Returns whether the whole body was read.
  asio::awaitable<bool> work(Exchange& exchange, RequestParser& parser) {
    // The worker reads the body itself. Left with Asio, the socket would wake this thread for each packet.
    const bool has_body = !parser.is_done();
    if (has_body) socket_.release();
    SocketBody body(BlockingSocket(descriptor_, patience()), buffer_, parser, exchange);
    const std::function<void()> task = [&] { shared_.handler.work(exchange, body); };
    waited_for_ = &exchange.job;
    const std::exception_ptr error = co_await off_thread(task);
    waited_for_ = nullptr;
    if (error) exchange.refuse(error);
    if (has_body) socket_.assign(endpoint_.protocol(), descriptor_);
    co_return body.is_done();
  }

  // Returns whether all of it went out.
  asio::awaitable<bool> respond(Exchange& exchange, Framing framing, bool keep_alive) {
    const Response& response = *exchange.response;
    const std::string head = response_head(exchange, framing, keep_alive);
    const bool head_only = exchange.request.method == "HEAD";
    Patience left = patience();
    if (head_only || framing == Framing::Length) {
      const Pieces whole = {asio::buffer(head), asio::buffer(response.body, head_only ? 0 : response.body.size())};
      co_return co_await send(whole, left, exchange);
    }
    std::string run = response.body;
    const std::function<void()> compute_next = [&] { run = response.more(); };
    for (std::string before = head;; before.clear()) {
      const bool framed = framing == Framing::Chunks && !run.empty();
      if (framed) before += fmt::format("{:x}\r\n", run.size());
      const Pieces chunk = {asio::buffer(before), asio::buffer(run), asio::buffer("\r\n", framed ? 2 : 0)};
      if (!co_await send(chunk, left, exchange)) co_return false;
      if (const std::exception_ptr error = co_await off_thread(compute_next)) {
        exchange.trouble = error_from(error).what();
        co_return false;  // The last chunk is missing, so the client knows that it did not get everything.
      }
      if (run.empty()) break;
    }
    const Pieces last = {asio::buffer("0\r\n\r\n", framing == Framing::Chunks ? 5 : 0)};
    co_return co_await send(last, left, exchange);
  }

  using Pieces = std::array<asio::const_buffer, 3>;

  asio::awaitable<bool> send(const Pieces& pieces, Patience& left, Exchange& exchange) {
    boost::system::error_code error;
    for (boost::beast::buffers_suffix<Pieces> rest(pieces); !error && asio::buffer_size(rest) != 0;) {
      const Clock::time_point start = expire_after(left.left());
      const std::size_t count = co_await socket_.async_write_some(rest, reporting_to(error));
      left.waited(Clock::now() - start);
      left.transferred(count);
      exchange.bytes_sent += count;
      rest.consume(count);
    }
    if (error && exchange.trouble.empty()) exchange.trouble = "the client went away, or read too slowly";
    co_return !error;
  }

  // A stream may be the last to hold a deleted model, and closing that touches the disk.
  asio::awaitable<void> release(Exchange& exchange) {
    const std::function<void()> task = [&] {
      exchange.response.reset();
      exchange.leftovers.reset();
    };
    co_await off_thread(task);
  }

  // Closing with unread input resets the connection, and a client that is still sending would lose the answer.
  asio::awaitable<void> discard_input() {
    boost::system::error_code error;
    socket_.shutdown(asio::socket_base::shutdown_send, error);
    expire_after(timeout());
    idle_ = true;
    buffer_.clear();
    while (!error) co_await socket_.async_read_some(buffer_.prepare(kMaxBufferBytes), reporting_to(error));
  }

  // Returns what `task` threw. It is named by the caller: g++ 12 destroys a lambda written inside co_await twice.
  asio::awaitable<std::exception_ptr> off_thread(const std::function<void()>& task) {
    deadline_ = Clock::time_point::max();
    asio::steady_timer finished(socket_.get_executor(), Clock::time_point::max());
    std::exception_ptr thrown;
    try {
      shared_.workers.start([&, executor = finished.get_executor()] {
        try {
          task();
        } catch (...) {
          thrown = std::current_exception();
        }
        asio::post(executor, [&finished] { finished.cancel(); });
      });
    } catch (...) {
      co_return std::current_exception();
    }
    boost::system::error_code cancelled;
    co_await finished.async_wait(reporting_to(cancelled));
    co_return thrown;
  }

  std::chrono::seconds timeout() const {
    return over_capacity_ ? kOverCapacityTimeout : std::chrono::seconds(shared_.options.timeout_seconds);
  }
  Patience patience() const { return {timeout(), shared_.options.min_bytes_per_second}; }
  Clock::time_point expire_after(Patience::Seconds time) {
    const Clock::time_point now = Clock::now();
    deadline_ = now + std::chrono::duration_cast<Clock::duration>(time);
    return now;
  }

  Shared& shared_;
  asio::ip::tcp::socket socket_;
  int descriptor_;
  bool over_capacity_;
  asio::ip::tcp::endpoint endpoint_;
  std::string peer_;
  boost::beast::flat_buffer buffer_{kMaxBufferBytes};
  Clock::time_point deadline_ = Clock::time_point::max();
  bool idle_ = false;  // No request would be lost by closing.
  Job* waited_for_ = nullptr;
};

}  // namespace weighbridge
