#include "decoders/flatbuffers/operator_table.h"

#include <algorithm>
#include <stdexcept>

namespace weighbridge {
namespace {

Argument parse_argument(std::string_view word) {
  constexpr std::string_view kVariadic = "...";
  std::vector<std::string> parts = split_at(word, ':');
  parts.resize(5);
  const bool variadic = parts[0].ends_with(kVariadic);
  if (variadic) parts[0].resize(parts[0].size() - kVariadic.size());
  return {parts[0], variadic, parts[1], parts[2], parts[3], parts[4]};
}

void add_word(OperatorFacts& facts, std::string_view key, const std::string& word) {
  if (key == "code:") {
    facts.code = std::stoi(word);
  } else if (key == "category:") {
    facts.category = category_named(word);
  } else if (key == "group:") {
    facts.group = word;
  } else if (key == "options:") {
    facts.options = word;
  } else if (key == "inputs:") {
    facts.inputs.push_back(parse_argument(word));
  } else if (key == "attributes:") {
    facts.attributes.push_back(parse_argument(word));
  } else if (key == "outputs:") {
    facts.outputs.push_back(parse_argument(word));
  } else if (key == "types:") {
    facts.type_variables.push_back(word);
  } else if (key == "supports:") {
    const std::vector<std::string> parts = split_at(word, ':');
    facts.supports.push_back({parts.front(), {parts.begin() + 1, parts.end()}});
  } else {
    throw std::logic_error("the operator table has no key " + std::string(key));
  }
}

void parse_operators(std::string_view text, std::vector<OperatorFacts>& operators) {
  std::string key;
  for (const std::string& line : split_at(text, '\n')) {
    if (line.empty() || line.starts_with('#')) continue;
    const std::vector<std::string> words = split_at(line, ' ');
    if (!words.front().empty()) operators.push_back({.name = words.front()});
    for (const std::string& word : std::span(words).subspan(1)) {
      if (word == "passes_through:") {
        operators.back().passes_through = true;
      } else if (word.ends_with(':')) {
        key = word;
      } else if (!word.empty()) {
        add_word(operators.back(), key, word);
      }
    }
  }
}

}  // namespace

OperatorTable::OperatorTable(std::initializer_list<std::string_view> texts) {
  for (const std::string_view text : texts) parse_operators(text, operators_);
  for (const OperatorFacts& facts : operators_) {
    by_name_.emplace(facts.name, &facts);
    if (facts.code) by_code_.emplace(*facts.code, &facts);
  }
}

const OperatorFacts* OperatorTable::named(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found != by_name_.end() ? found->second : nullptr;
}

const OperatorFacts* OperatorTable::numbered(std::int32_t code) const {
  const auto found = by_code_.find(code);
  return found != by_code_.end() ? found->second : nullptr;
}

std::vector<Port> make_ports(std::span<const Argument> arguments, const Operands& operands, std::string_view rest) {
  std::vector<Port> ports;
  bool collecting = false;
  for (const std::optional<std::size_t>& operand : operands) {
    if (!collecting && ports.size() < arguments.size()) {
      collecting = arguments[ports.size()].variadic;
      ports.push_back({arguments[ports.size()].name});
    } else if (!collecting) {
      collecting = true;
      ports.push_back({arguments.empty() ? std::string(rest) : "extra_" + std::string(rest)});
    }
    if (operand) ports.back().values.push_back(*operand);
  }
  return ports;
}

Node make_node(const OperatorFacts& facts, const Operands& inputs, const Operands& outputs) {
  return {.type = facts.name,
          .category = facts.category,
          .inputs = make_ports(facts.inputs, inputs, "input"),
          .outputs = make_ports(facts.outputs, outputs, "output"),
          .passes_through = facts.passes_through};
}

std::vector<std::string> split_at(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(separator, start), text.size());
    parts.emplace_back(text.substr(start, end - start));
    start = end + 1;
  }
  return parts;
}

}  // namespace weighbridge
