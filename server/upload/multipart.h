#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace weighbridge {

// The boundary of a multipart/form-data Content-Type; empty for any other type. Throws when it lacks a valid one.
std::optional<std::string> multipart_boundary(std::string_view content_type);

// Reads multipart/form-data (RFC 7578) that is pushed in runs of any length. It does no I/O and copies no content.
// Malformed input throws Failure::BadRequest.
class MultipartParser {
 public:
  class Sink {
   public:
    virtual ~Sink() = default;
    virtual void begin_part(const std::string& name, const std::optional<std::string>& filename) = 0;
    virtual void content(std::string_view bytes) = 0;
    virtual void end_part() = 0;
  };

  // `boundary` is what multipart_boundary returned.
  MultipartParser(std::string_view boundary, Sink& sink);

  void push(std::string_view bytes);
  // Throws unless the closing boundary has been seen.
  void finish() const;

 private:
  enum class State : std::uint8_t { Preamble, Head, Content, Epilogue };

  // Each takes bytes from the front of `bytes`.
  void scan_for_delimiter(std::string_view& bytes);
  void collect_head(std::string_view& bytes);

  void emit(std::string_view bytes);
  void begin_part();

  Sink& sink_;
  std::string delimiter_;
  State state_ = State::Preamble;
  std::size_t matched_ = 2;  // Of the delimiter, at the end of the last run. The first needs no line break before it.
  std::string head_;
};

}  // namespace weighbridge
