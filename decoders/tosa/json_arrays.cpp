#include "decoders/tosa/json_arrays.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <optional>

#include "decoders/error.h"

namespace weighbridge::tosa {
namespace {

bool is_word_character(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

struct Cursor {
  const char* at;
  const char* end;
  std::size_t lines = 0;

  bool skip_past(char mark) {
    for (; at != end && (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t'); ++at) lines += *at == '\n' ? 1 : 0;
    if (at == end || *at != mark) return false;
    ++at;
    return true;
  }

  // A quoted string without its quotes, a bare word, or one other character.
  std::string_view next_token() {
    const char* start = at++;
    if (*start != '"' && *start != '\'') {
      if (is_word_character(*start)) at = std::find_if_not(at, end, is_word_character);
      return {start, at};
    }
    while (at != end && *at != *start) at += *at == '\\' && at + 1 != end ? 2 : 1;
    return {start + 1, at != end ? at++ : at};
  }

  // `: [1, 2, 3]`
  std::optional<std::string> byte_array() {
    if (!skip_past(':') || !skip_past('[')) return std::nullopt;
    std::string bytes;
    bool separated = true;
    while (!skip_past(']')) {
      if (at == end) {
        fail(Failure::Damaged,
             "the TOSA JSON is cut short: it ends {} values into a data array; copy or export it again", bytes.size());
      }
      std::uint8_t byte = 0;
      const auto [after, error] = std::from_chars(at, end, byte);
      if (!separated || error != std::errc()) return std::nullopt;
      bytes.push_back(static_cast<char>(byte));
      at = after;
      separated = skip_past(',');
    }
    return bytes;
  }
};

}  // namespace

std::string lift_data_arrays(std::string_view text, std::vector<std::string>& arrays) {
  std::string rest;
  Cursor cursor{text.data(), text.data() + text.size()};
  const char* copied = cursor.at;
  while (cursor.at != cursor.end) {
    const char* key = cursor.at;
    if (cursor.next_token() != "data") continue;
    Cursor ahead{cursor.at, cursor.end};
    std::optional<std::string> bytes = ahead.byte_array();
    if (!bytes || bytes->empty()) continue;
    arrays.push_back(std::move(*bytes));
    rest.append(copied, key).append(fmt::format("json_array: {}", arrays.size())).append(ahead.lines, '\n');
    copied = cursor.at = ahead.at;
  }
  return rest.append(copied, cursor.end);
}

}  // namespace weighbridge::tosa
