#include "server/upload/multipart.h"

#include <cstring>
#include <utility>

#include "decoders/error.h"
#include "decoders/strings.h"

namespace weighbridge {
namespace {

constexpr std::size_t kMaxBoundary = 200;  // The RFC says 70, and some clients go over.
constexpr std::size_t kMaxHeadBytes = 16 << 10;

// Takes a string whose opening quote is gone. Browsers write a quote as %22, and older clients as \".
std::string take_quoted(std::string_view& text) {
  std::string value;
  while (!text.starts_with('"')) {
    if (text.empty()) fail(Failure::BadRequest, "a quoted name in a multipart header has no closing quote");
    if (text.starts_with("%22")) {
      value += '"';
      text.remove_prefix(3);
      continue;
    }
    if (text.starts_with("\\\"") || text.starts_with("\\\\")) text.remove_prefix(1);
    value += text.front();
    text.remove_prefix(1);
  }
  take_until(text, ';');
  return value;
}

// The parameter `wanted` of a header value such as: form-data; name="file"; filename="a;b"
std::optional<std::string> parameter_of(std::string_view header, std::string_view wanted) {
  take_until(header, ';');
  while (!header.empty()) {
    const std::string name = lower_case(trimmed(take_until(header, '=')));
    header = trimmed(header);
    const bool quoted = header.starts_with('"');
    if (quoted) header.remove_prefix(1);
    std::string value = quoted ? take_quoted(header) : std::string(trimmed(take_until(header, ';')));
    if (name == wanted) return value;
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> multipart_boundary(std::string_view content_type) {
  if (lower_case(trimmed(content_type.substr(0, content_type.find(';')))) != "multipart/form-data") return std::nullopt;
  std::string boundary = parameter_of(content_type, "boundary").value_or("");
  if (boundary.empty() || boundary.size() > kMaxBoundary || boundary.find_first_of("\r\n") != std::string::npos) {
    fail(Failure::BadRequest, "the multipart Content-Type needs a boundary of 1 to {} characters", kMaxBoundary);
  }
  return boundary;
}

MultipartParser::MultipartParser(std::string_view boundary, Sink& sink)
    : sink_(sink), delimiter_(fmt::format("\r\n--{}", boundary)) {}

void MultipartParser::push(std::string_view bytes) {
  while (!bytes.empty() && state_ != State::Epilogue) {
    if (state_ == State::Head) {
      collect_head(bytes);
    } else {
      scan_for_delimiter(bytes);
    }
  }
}

void MultipartParser::finish() const {
  if (state_ == State::Preamble) fail(Failure::BadRequest, "the multipart body does not hold its declared boundary");
  if (state_ != State::Epilogue) fail(Failure::BadRequest, "the multipart body ends before its closing boundary");
}

void MultipartParser::emit(std::string_view bytes) {
  if (state_ == State::Content && !bytes.empty()) sink_.content(bytes);
}

// Only a delimiter's first byte is a carriage return, so a match that fails hides no start of another.
void MultipartParser::scan_for_delimiter(std::string_view& bytes) {
  const std::string_view delimiter = delimiter_;
  if (matched_ == 0) {
    const void* whole = memmem(bytes.data(), bytes.size(), delimiter.data(), delimiter.size());
    const std::size_t tail = bytes.size() - std::min(bytes.size(), delimiter.size() - 1);
    const std::size_t start =
        whole != nullptr ? static_cast<const char*>(whole) - bytes.data() : bytes.find('\r', tail);
    emit(bytes.substr(0, start));
    bytes.remove_prefix(std::min(start, bytes.size()));
  }
  for (; !bytes.empty() && matched_ < delimiter.size(); ++matched_, bytes.remove_prefix(1)) {
    if (bytes.front() == delimiter[matched_]) continue;
    return emit(delimiter.substr(0, std::exchange(matched_, 0)));
  }
  if (matched_ < delimiter.size()) return;
  if (state_ == State::Content) sink_.end_part();
  state_ = State::Head;
  matched_ = 0;
  head_.clear();
}

void MultipartParser::collect_head(std::string_view& bytes) {
  while (!bytes.empty() && state_ == State::Head) {
    if (head_.size() == kMaxHeadBytes) fail(Failure::BadRequest, "the headers of a multipart part are over 16 KiB");
    head_ += bytes.front();
    bytes.remove_prefix(1);
    if (head_ == "--") state_ = State::Epilogue;
    if (head_.ends_with("\r\n\r\n")) begin_part();
  }
}

void MultipartParser::begin_part() {
  std::string_view lines = head_;
  if (!trimmed(take_until(lines, '\r')).empty()) {
    fail(Failure::BadRequest, "the multipart boundary occurs inside a part: choose another");
  }
  while (!lines.empty()) {
    take_until(lines, '\n');
    std::string_view line = take_until(lines, '\r');
    if (lower_case(trimmed(take_until(line, ':'))) != "content-disposition") continue;
    state_ = State::Content;
    return sink_.begin_part(parameter_of(line, "name").value_or(""), parameter_of(line, "filename"));
  }
  fail(Failure::BadRequest, "a multipart part has no Content-Disposition header");
}

}  // namespace weighbridge
