#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "decoders/value.h"

namespace weighbridge {

enum class Category : std::uint8_t {
  None,
  Layer,
  Activation,
  Pool,
  Normalization,
  Quantization,
  Shape,
  Tensor,
  Transform,
  Constant,
  Control,
  Data,
  Custom
};

// Empty for None.
std::string_view category_name(Category category);
// None for a name that is no category.
Category category_named(std::string_view name);

// What flows along an edge.
struct GraphValue {
  std::string name;
  std::string dtype;                               // Empty when the file does not say.
  std::optional<std::vector<std::int64_t>> shape;  // -1 for a dimension that is not fixed.
  std::optional<std::size_t> tensor;               // Index in Model::tensors, for a constant.
  std::uint32_t nested_uses = 0;                   // Reads from graphs nested in this one.
  Value::Map details;                              // What else the format says: a fix point, a scale.
};

struct Port {
  std::string name;
  std::vector<std::size_t> values;  // Indices in Graph::values. Several on a variadic port, none on an absent one.
};

struct Branch {
  std::string name;   // The attribute that names it, such as then_branch.
  std::size_t graph;  // Index in Model::graphs.
};

struct Node {
  std::string name;  // Empty takes the name of the first output.
  std::string type;
  Category category = Category::None;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  Value::Map attributes;   // Typed, with enums by name.
  std::string activation;  // A built-in activation as the format names it; empty for none.
  std::vector<Branch> branches;
  std::vector<std::string> problems;
  Value::Map details;  // What is not an attribute: a device, a domain, the profiles that it needs.
  // Its output is its first input in another type or layout (DEQUANTIZE, TRANSPOSE), so a weight is followed through.
  bool passes_through = false;
};

struct Graph {
  std::string name;
  std::vector<GraphValue> values;
  std::vector<std::size_t> inputs;  // Indices in `values`.
  std::vector<std::size_t> outputs;
  std::vector<Node> nodes;
};

}  // namespace weighbridge
