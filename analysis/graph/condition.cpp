#include "analysis/graph/condition.h"

#include <algorithm>
#include <charconv>
#include <compare>
#include <cstdlib>

#include "analysis/graph/tokens.h"
#include "decoders/strings.h"

namespace weighbridge {
namespace {

struct Operand {
  std::string text;
  bool is_quoted = false;
};

// Numbers in decimal, flags and enums by name, and lists of integers as dimensions. Other kinds count as missing.
std::optional<std::string> parameter_text(const Value& value) {
  if (value.is_null() || value.map()) return std::nullopt;
  if (!value.list()) return to_text(value);
  std::string text;
  for (const Value& item : *value.list()) {
    if (!item.integer()) return std::nullopt;
    text += fmt::format("{}{}", text.empty() ? "" : "x", *item.integer());
  }
  return text;
}

std::optional<Operand> operand_of(const Syntax& value, const Node& node, StepBudget& steps) {
  const std::string& literal = value.literal;
  if (literal.starts_with('"')) return Operand{literal.substr(1, literal.size() - 2), true};
  if (value.kind == Syntax::Kind::Constant) return Operand{literal};
  const Value& attribute = member(node.attributes, literal);
  steps.spend_on_text(node.attributes.size() + (attribute.list() ? attribute.list()->size() : 0));
  if (attribute.is_null() && literal == kActivationParameter) return Operand{activation_parameter(node)};
  std::optional<std::string> text = parameter_text(attribute);
  return text ? std::optional(Operand{std::move(*text)}) : std::nullopt;
}

// Its numbers as they are written; none when it is text.
std::vector<std::string> numbers_of(const Operand& operand) {
  const std::string& text = operand.text;
  const Token token = next_token(text, 0);
  std::vector<std::string> numbers;
  if (operand.is_quoted || !token.is_number() || token.text.size() != text.size()) return numbers;
  for (std::size_t start = 0; start < text.size(); start += numbers.back().size() + 1) {
    numbers.push_back(text.substr(start, text.find('x', start) - start));
  }
  return numbers;
}

std::optional<std::int64_t> as_integer(const std::string& text) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

bool numbers_compare(std::string_view op, const std::string& left, const std::string& right) {
  const auto a = as_integer(left);
  const auto b = as_integer(right);
  const std::partial_ordering order =
      a && b ? *a <=> *b : std::strtod(left.c_str(), nullptr) <=> std::strtod(right.c_str(), nullptr);
  return order < 0 ? op.starts_with('<') : order > 0 ? op.starts_with('>') : op.ends_with('=');
}

bool compares(std::string_view op, const Operand& left, const Operand& right) {
  if (op == "<>") return !compares("==", left, right);
  const std::vector<std::string> a = numbers_of(left);
  const std::vector<std::string> b = numbers_of(right);
  if (a.empty() || b.empty()) return op == "==" && left.text == right.text;
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [&](const std::string& x, const std::string& y) { return numbers_compare(op, x, y); });
}

}  // namespace

std::string activation_parameter(const Node& node) {
  return node.activation.empty() ? "none" : lower_case(node.activation);
}

bool holds(const Syntax& condition, const Node& node, StepBudget& steps) {
  const std::vector<Syntax>& parts = condition.children;
  const auto part_holds = [&](const Syntax& part) { return holds(part, node, steps); };
  if (condition.kind == Syntax::Kind::Or) return std::any_of(parts.begin(), parts.end(), part_holds);
  if (condition.kind == Syntax::Kind::And) return std::all_of(parts.begin(), parts.end(), part_holds);
  steps.spend();
  const std::optional<Operand> left = operand_of(parts[0], node, steps);
  const std::optional<Operand> right = operand_of(parts[1], node, steps);
  steps.spend_on_text((left ? left->text.size() : 0) + (right ? right->text.size() : 0));
  return left && right && compares(condition.literal, *left, *right);
}

}  // namespace weighbridge
