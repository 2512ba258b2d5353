#include "analysis/graph/tokens.h"

#include <algorithm>

#include "decoders/json.h"

namespace weighbridge {
namespace {

using Kind = Token::Kind;

constexpr std::string_view kPairs[] = {"&&", "||", "==", "<>", "<=", ">="};
constexpr std::string_view kSingles = "[]{}(),:~|!?=;<>.";

bool is_digit(char character) { return character >= '0' && character <= '9'; }

// Where `lead`, an optional sign and digits end if they start at `start`; otherwise `start`.
std::size_t past_digits(std::string_view text, std::size_t start, std::string_view lead, std::string_view signs) {
  const auto has = [&](std::size_t at, std::string_view set) {
    return at < text.size() && set.find(text[at]) != std::string_view::npos;
  };
  if (!lead.empty() && !has(start, lead)) return start;
  std::size_t first = start + (lead.empty() ? 0 : 1);
  if (has(first, signs)) ++first;
  std::size_t end = first;
  while (end < text.size() && is_digit(text[end])) ++end;
  return end > first ? end : start;
}

std::pair<Kind, std::size_t> number_at(std::string_view text, std::size_t integer_end) {
  std::size_t end = past_digits(text, past_digits(text, integer_end, ".", ""), "eE", "+-");
  if (end > integer_end) return {Kind::Float, end};
  for (std::size_t next = 0; (next = past_digits(text, end, "x", "-")) > end;) end = next;
  return {end > integer_end ? Kind::Dimension : Kind::Integer, end};
}

// The kind and length of the token that `text` starts with.
std::pair<Kind, std::size_t> scan(std::string_view text) {
  if (text.empty()) return {Kind::End, 0};
  if (const std::size_t end = past_digits(text, 0, "", "-"); end > 0) return number_at(text, end);
  if (is_id_character(text[0])) {
    return {Kind::Id,
            static_cast<std::size_t>(std::find_if_not(text.begin(), text.end(), is_id_character) - text.begin())};
  }
  if (text[0] == '"') {
    const std::size_t end = std::min(text.find_first_of("\"\n", 1), text.size());
    return end < text.size() && text[end] == '"' ? std::pair(Kind::String, end + 1) : std::pair(Kind::Invalid, end);
  }
  if (std::find(std::begin(kPairs), std::end(kPairs), text.substr(0, 2)) != std::end(kPairs))
    return {Kind::Operator, 2};
  return {kSingles.find(text[0]) != std::string_view::npos ? Kind::Operator : Kind::Invalid, 1};
}

std::size_t end_of(const Token& token) { return token.offset + token.text.size(); }

bool is_among(const Token& token, std::string_view symbols) {
  return token.kind == Kind::Operator && token.text.size() == 1 && symbols.find(token.text) != std::string_view::npos;
}

// Inside brackets only an unindented word starts a rule, so that one unclosed bracket does not swallow the file.
bool starts_rule(const Token& last, const Token& token, std::string_view between, int depth) {
  if (last.is(";")) return true;
  const bool could_end = last.kind != Kind::Operator || is_among(last, "]})?!~");
  if (!could_end || between.find('\n') == std::string_view::npos) return false;
  return depth > 0 ? token.kind == Kind::Id && between.ends_with('\n') : !is_among(token, "[{=;");
}

}  // namespace

bool is_id_character(char character) {
  const char lower = static_cast<char>(character | 0x20);
  return is_digit(character) || (lower >= 'a' && lower <= 'z') || character == '_';
}

Token next_token(std::string_view text, std::size_t offset) {
  for (;;) {
    offset = std::min(text.find_first_not_of(" \t\r\n", offset), text.size());
    if (!text.substr(offset).starts_with("//")) break;
    offset = text.find('\n', offset);
  }
  const auto [kind, length] = scan(text.substr(offset));
  return {kind, text.substr(offset, length), offset};
}

std::vector<RuleText> split_rules(std::string_view file) {
  std::string unix_text(without_byte_order_mark(file));
  for (std::size_t i = 0; i < unix_text.size(); ++i) {
    if (unix_text[i] == '\r' && unix_text[i + 1] != '\n') unix_text[i] = '\n';
  }
  std::erase(unix_text, '\r');
  const std::string_view text = unix_text;
  std::vector<RuleText> rules;
  RuleText position;
  std::size_t counted = 0;
  for (Token token = next_token(text, 0); token.kind != Kind::End && rules.size() <= kMaxRules;) {
    for (; counted < token.offset; ++counted) {
      position.line += text[counted] == '\n' ? 1 : 0;
      position.column = text[counted] == '\n' ? 1 : position.column + 1;
    }
    Token last = token;
    int depth = 0;
    do {
      last = token;
      depth += is_among(last, "[{(") ? 1 : is_among(last, "]})") ? -1 : 0;
      token = next_token(text, end_of(last));
    } while (token.kind != Kind::End &&
             !starts_rule(last, token, text.substr(end_of(last), token.offset - end_of(last)), depth));
    rules.push_back({std::string(text.substr(counted, end_of(last) - counted)), position.line, position.column});
  }
  return rules;
}

}  // namespace weighbridge
