#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "decoders/graph.h"

namespace weighbridge {

// What is not known is empty.
struct Argument {
  std::string name;
  bool variadic = false;  // It takes all remaining operands.
  std::string type;
  std::string element_type;  // A type, or one of the operator's type variables.
  std::string shape;
  std::string rank;  // "4" or "1..MAX_RANK".
  std::string description;
  Value default_value;
  std::vector<std::string> choices;  // Of an enum.
};

// One supported combination of types.
struct TypeSupport {
  std::string profiles;            // Alternatives are separated by |, and + joins what is needed together.
  std::vector<std::string> types;  // One for each type variable.
};

struct OperatorFacts {
  std::string name;
  std::optional<std::int32_t> code;
  Category category = Category::None;
  bool passes_through = false;
  std::string group;    // The specification's own heading.
  std::string options;  // The schema's table that usually holds its attributes.
  std::vector<Argument> inputs;
  std::vector<Argument> attributes;
  std::vector<Argument> outputs;
  std::vector<std::string> type_variables;
  std::vector<TypeSupport> supports;
};

// Operator knowledge, read from embedded text. An operator starts with its name in the first column and goes on over
// indented lines. Words follow the key before them:
//
//   code: 3   category: Layer   group: tensor   options: Conv2DOptions   passes_through:
//   inputs: / attributes: / outputs:   name[...][:type[:element_type[:shape[:rank]]]] ...
//   types: in_t out_t   supports: PRO-INT:i8_t:i32_t PRO-FP:fp32_t:fp32_t
class OperatorTable {
 public:
  explicit OperatorTable(std::initializer_list<std::string_view> texts);
  OperatorTable(const OperatorTable&) = delete;
  OperatorTable& operator=(const OperatorTable&) = delete;

  const std::vector<OperatorFacts>& all() const { return operators_; }
  // Null when there is none.
  const OperatorFacts* named(std::string_view name) const;
  const OperatorFacts* numbered(std::int32_t code) const;

 private:
  std::vector<OperatorFacts> operators_;
  std::unordered_map<std::string_view, const OperatorFacts*> by_name_;
  std::unordered_map<std::int32_t, const OperatorFacts*> by_code_;
};

// An index in Graph::values, or nothing for an absent operand.
using Operands = std::vector<std::optional<std::size_t>>;

// Deals the operands out to `arguments` by position. Those left over share one port, named `rest`.
std::vector<Port> make_ports(std::span<const Argument> arguments, const Operands& operands, std::string_view rest);

// A node with the type, category and ports that `facts` give.
Node make_node(const OperatorFacts& facts, const Operands& inputs, const Operands& outputs);

std::vector<std::string> split_at(std::string_view text, char separator);

}  // namespace weighbridge
