#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace weighbridge {

struct Token {
  enum class Kind : std::uint8_t { Id, Integer, Float, Dimension, String, Operator, Invalid, End };

  Kind kind;
  std::string_view text;  // A string's includes its quotes.
  std::size_t offset;

  bool is(std::string_view symbol) const { return kind == Kind::Operator && text == symbol; }
  bool is_number() const { return kind == Kind::Integer || kind == Kind::Float || kind == Kind::Dimension; }
};

bool is_id_character(char character);

// The longest token of the rule language at or after `offset`, past white space and comments.
Token next_token(std::string_view text, std::size_t offset);

struct RuleText {
  std::string text;
  std::size_t line = 1;  // Where it starts in its file.
  std::size_t column = 1;
};

// The rules of a file. One ends at a semicolon, or with a line when the next line cannot continue it.
std::vector<RuleText> split_rules(std::string_view file);

inline constexpr std::size_t kMaxRules = 1024;

}  // namespace weighbridge
