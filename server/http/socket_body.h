#pragma once

// For transport.cpp alone, as connection.h is.

#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/parser.hpp>

#include "server/http/blocking_socket.h"
#include "server/http/message.h"

namespace weighbridge {

namespace http = boost::beast::http;

using RequestParser = http::request_parser<http::buffer_body>;

// As against a connection that merely ended.
inline bool is_malformed(const boost::system::error_code& error) {
  return error.category() == make_error_code(http::error::bad_target).category() &&
         error != http::error::end_of_stream && error != http::error::partial_message;
}

inline Error malformed_request(const boost::system::error_code& error) {
  if (error == http::error::header_limit) return {kHeaderTooLarge, "the URL and headers are over 64 KiB"};
  return {Failure::BadRequest, "this is not valid HTTP/1.1: " + error.message()};
}

class SocketBody final : public RequestBody {
 public:
  // `buffered` holds what arrived with the header.
  SocketBody(BlockingSocket socket, boost::beast::flat_buffer& buffered, RequestParser& parser, Exchange& exchange)
      : socket_(socket),
        buffered_(buffered),
        parser_(parser),
        exchange_(exchange),
        unread_(exchange.request.content_length),
        must_invite_(parser.get().version() >= 11 && exchange.request.lists("expect", "100-continue")) {}

  bool is_done() const { return unread_ ? *unread_ == 0 : parser_.is_done(); }

  std::size_t read(std::span<char> buffer) override {
    // Sent only now, so that a request refused by its header alone never has its body sent.
    if (std::exchange(must_invite_, false) && !is_done()) socket_.send("HTTP/1.1 100 Continue\r\n\r\n");
    std::size_t filled = 0;
    while (filled < buffer.size() && !is_done()) {
      filled += unread_ ? read_plain(buffer.subspan(filled)) : read_chunked(buffer.subspan(filled));
    }
    exchange_.bytes_received += filled;
    return filled;
  }

 private:
  static constexpr std::size_t kChunkedReadBytes = 128 << 10;

  // Past the parser, which would copy every byte once more.
  std::size_t read_plain(std::span<char> buffer) {
    buffer = buffer.first(std::min<std::uint64_t>(buffer.size(), *unread_));
    const std::size_t count =
        boost::asio::buffer_copy(boost::asio::buffer(buffer.data(), buffer.size()), buffered_.data());
    buffered_.consume(count);
    if (count < buffer.size()) socket_.fill(buffer.subspan(count));
    *unread_ -= buffer.size();
    return buffer.size();
  }

  std::size_t read_chunked(std::span<char> buffer) {
    auto& body = parser_.get().body();
    body.data = buffer.data();
    body.size = buffer.size();
    boost::system::error_code error = http::error::need_more;
    if (buffered_.size() != 0) buffered_.consume(parser_.put(buffered_.data(), error));
    if (error == http::error::need_more) {
      if (buffered_.size() + kChunkedReadBytes > buffered_.max_size()) {
        fail(Failure::BadRequest, "a chunk's header or the trailer is too long");
      }
      const auto room = buffered_.prepare(kChunkedReadBytes);
      buffered_.commit(socket_.receive({static_cast<char*>(room.data()), room.size()}));
    } else if (error && error != http::error::need_buffer) {
      throw malformed_request(error);
    }
    return buffer.size() - body.size;
  }

  BlockingSocket socket_;
  boost::beast::flat_buffer& buffered_;
  RequestParser& parser_;
  Exchange& exchange_;
  std::optional<std::uint64_t> unread_;  // Empty for a chunked body.
  bool must_invite_;
};

}  // namespace weighbridge
