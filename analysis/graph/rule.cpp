#include "analysis/graph/rule.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include <fmt/core.h>

#include "analysis/graph/tokens.h"

namespace weighbridge {
namespace {

using Kind = Syntax::Kind;

constexpr std::size_t kMaxRuleBytes = 64 << 10;
constexpr int kMaxBracketDepth = 64;
constexpr std::array<std::string_view, 6> kComparisons = {"==", "<>", "<", "<=", ">", ">="};
constexpr std::array<std::string_view, 11> kKindNames = {"RULE",     "LAYER",     "INPUTS", "SELECTION", "RANGE", "ANY",
                                                         "CONSTANT", "PARAMETER", "OR",     "AND",       "COMP"};

bool can_be_empty(const Syntax& syntax) {
  const auto& children = syntax.children;
  if (syntax.kind == Kind::Range) return syntax.from == 0;  // What it repeats has been checked.
  if (syntax.kind == Kind::Inputs) return std::all_of(children.begin(), children.end(), can_be_empty);
  return syntax.kind == Kind::Selection && std::any_of(children.begin(), children.end(), can_be_empty);
}

// Recursive descent, one function for each production. Throws SyntaxError.
class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text), token_(next_token(text, 0)) {}

  Rule script() {
    Rule rule;
    rule.tree.offset = token_.offset;
    rule.scope.dtype = scope_word("fp16", "fp32");
    if (rule.scope.dtype.empty()) accept("|");
    rule.scope.layout = scope_word("nchw", "nhwc");
    if (token_.kind == Token::Kind::Id && following().is("=")) {
      rule.tree.literal = take().text;
      take();
    }
    rule.tree.children.push_back(layer());
    accept(";");
    if (token_.kind != Token::Kind::End) expected("the end of the rule");
    return rule;
  }

 private:
  Token following() const { return next_token(text_, token_.offset + token_.text.size()); }
  Token take() { return std::exchange(token_, following()); }

  bool accept(std::string_view symbol) {
    const bool is_there = token_.is(symbol);
    if (is_there) take();
    return is_there;
  }

  [[noreturn]] void expected(std::string_view what) const {
    const std::string found =
        token_.kind == Token::Kind::End ? "the rule ends" : fmt::format("found '{:.40}'", token_.text);
    const bool is_c_inequality = text_.substr(token_.offset).starts_with("!=");
    throw SyntaxError{token_.offset,
                      fmt::format("expected {}, but {}{}", what, found, is_c_inequality ? "; write <> for !=" : "")};
  }

  std::string scope_word(std::string_view one, std::string_view other) {
    if ((token_.text != one && token_.text != other) || !following().is("|")) return {};
    const Token word = take();
    take();
    return std::string(word.text);
  }

  Syntax bracketed(std::string_view close, Syntax (Parser::*inside)()) {
    if (++depth_ > kMaxBracketDepth) {
      throw SyntaxError{token_.offset, fmt::format("brackets nest more than {} deep", kMaxBracketDepth)};
    }
    take();
    Syntax syntax = (this->*inside)();
    if (!accept(close)) expected(fmt::format("'{}'", close));
    --depth_;
    return syntax;
  }

  Syntax separated(Kind kind, std::string_view separator, Syntax (Parser::*part)()) {
    Syntax syntax{kind, "", token_.offset};
    do {
      syntax.children.push_back((this->*part)());
    } while (accept(separator));
    return kind != Kind::Inputs && syntax.children.size() == 1 ? std::move(syntax.children[0]) : std::move(syntax);
  }

  Syntax leaf(Kind kind) {
    const Token token = take();
    return {kind, std::string(token.text), token.offset};
  }

  Syntax layer() {
    if (token_.kind != Token::Kind::Id) expected("a layer type");
    Syntax syntax = leaf(Kind::Layer);
    if (token_.is("[")) syntax.children.push_back(bracketed("]", &Parser::either));
    if (token_.is("{")) syntax.children.push_back(bracketed("}", &Parser::inputs));
    return syntax;
  }

  Syntax inputs() { return separated(Kind::Inputs, ",", &Parser::item); }

  std::uint64_t count(std::size_t colon) {
    if (token_.kind != Token::Kind::Integer) expected("a whole number");
    const std::string_view digits = take().text;
    std::int64_t number = digits.starts_with('-') ? INT64_MIN : INT64_MAX;  // Where it is out of range.
    std::from_chars(digits.data(), digits.data() + digits.size(), number);
    if (number < 0) throw SyntaxError{colon, "a range cannot be negative"};
    return static_cast<std::uint64_t>(number);
  }

  Syntax item() {
    Syntax selection = separated(Kind::Selection, "|", &Parser::element);
    if (!token_.is(":")) return selection;
    Syntax range{Kind::Range, "", take().offset};
    range.to = range.from = count(range.offset);
    if (accept("~")) range.to = token_.kind == Token::Kind::Integer ? count(range.offset) : kUnbounded;
    if (range.to < range.from) throw SyntaxError{range.offset, "a range cannot end before it starts"};
    if (range.to == 0) throw SyntaxError{range.offset, "a range cannot end at 0"};
    if (can_be_empty(selection)) throw SyntaxError{range.offset, "a range cannot repeat what may match no input"};
    range.literal = fmt::format("{}~{}", range.from, range.to == kUnbounded ? "" : std::to_string(range.to));
    range.children.push_back(std::move(selection));
    return range;
  }

  Syntax element() {
    if (!token_.is("?") && !token_.is("(") && token_.kind != Token::Kind::Id) expected("a layer type, '?' or '('");
    Syntax syntax = token_.is("?") ? leaf(Kind::Any) : token_.is("(") ? bracketed(")", &Parser::inputs) : layer();
    syntax.stays_outside = accept("!");
    return syntax;
  }

  Syntax either() { return separated(Kind::Or, "||", &Parser::both); }
  Syntax both() { return separated(Kind::And, "&&", &Parser::comparison); }

  Syntax comparison() {
    if (token_.is("(")) return bracketed(")", &Parser::either);
    Syntax left = value();
    if (std::find(kComparisons.begin(), kComparisons.end(), token_.text) == kComparisons.end()) {
      expected("one of == <> < <= > >=");
    }
    Syntax syntax = leaf(Kind::Comp);
    syntax.children.push_back(std::move(left));
    syntax.children.push_back(value());
    return syntax;
  }

  Syntax value() {
    if (token_.is_number() || token_.kind == Token::Kind::String) return leaf(Kind::Constant);
    if (token_.kind != Token::Kind::Id) expected("a parameter, a number or a string in double quotes");
    Syntax syntax = leaf(Kind::Parameter);
    if (!accept(".")) return syntax;
    if (token_.kind != Token::Kind::Id) expected("a name after the dot");
    syntax.literal += fmt::format(".{}", take().text);
    return syntax;
  }

  std::string_view text_;
  Token token_;
  int depth_ = 0;
};

}  // namespace

Rule parse_rule(std::string_view text) {
  if (text.size() > kMaxRuleBytes) {
    return {.error = SyntaxError{kMaxRuleBytes, fmt::format("a rule may have at most {} bytes", kMaxRuleBytes)}};
  }
  try {
    return Parser(text).script();
  } catch (const SyntaxError& error) {
    return {.error = error};
  }
}

Value tree_value(const Syntax& syntax) {
  Value::List children;
  for (const Syntax& child : syntax.children) children.push_back(tree_value(child));
  Value::Map tree = {{"kind", kKindNames[static_cast<std::size_t>(syntax.kind)]},
                     {"literal", syntax.literal},
                     {"flag", syntax.stays_outside},
                     {"offset", syntax.offset}};
  tree.emplace_back("children", std::move(children));
  return tree;
}

}  // namespace weighbridge
