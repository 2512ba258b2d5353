#include "decoders/onnx/nodes.h"

#include <algorithm>
#include <array>

#include "decoders/error.h"
#include "decoders/onnx/tensors.h"
#include "decoders/protobuf/fields.h"

namespace weighbridge::onnx {
namespace {

using protobuf::bytes_field;
using protobuf::Field;
using protobuf::Fields;

constexpr std::string_view kType = "an ONNX type";
constexpr int kMaxTypeDepth = 16;

// Integer attributes that are a TensorProto.DataType.
constexpr std::array<std::string_view, 5> kDataTypeAttributes = {"to", "dtype", "output_dtype", "output_datatype",
                                                                 "stash_type"};

std::int64_t integer_field(Bytes message, std::uint32_t number) {
  std::int64_t found = 0;
  for (const Field& field : Fields(message, kType)) {
    if (field.number == number) found = field.integer();
  }
  return found;
}

void read_shape(Bytes message, GraphValue& value) {
  std::vector<std::int64_t>& shape = value.shape.emplace();
  Value::List labels;
  bool has_names = false;
  for (const Field& dimension : Fields(message, kType)) {
    if (dimension.number != 1) continue;
    if (shape.size() == kMaxRank) fail(Failure::Damaged, "value '{}' has over {} dimensions", value.name, kMaxRank);
    shape.push_back(-1);
    labels.emplace_back();
    for (const Field& field : Fields(dimension.bytes(), kType)) {
      if (field.number == 1) labels.back() = shape.back() = std::max<std::int64_t>(field.integer(), -1);
      if (field.number == 2) labels.back() = field.text();
      has_names |= field.number == 2;
    }
  }
  if (has_names) value.details.emplace_back("dimensions", std::move(labels));
}

// Gives `value` the shape, if the type is a tensor's.
std::string read_type(Bytes message, GraphValue* value, int depth = 0) {
  if (depth > kMaxTypeDepth) fail(Failure::Damaged, "a type nests more than {} deep", kMaxTypeDepth);
  for (const Field& field : Fields(message, kType)) {
    const auto inner = [&](std::uint32_t number) {
      return read_type(bytes_field(field.bytes(), number, kType), nullptr, depth + 1);
    };
    if (field.number == 4) return fmt::format("sequence<{}>", inner(1));
    if (field.number == 5) return fmt::format("map<{}, {}>", dtype_name(integer_field(field.bytes(), 1)), inner(2));
    if (field.number == 9) return fmt::format("optional<{}>", inner(1));
    if (field.number != 1 && field.number != 8) continue;
    for (const Field& part : Fields(field.bytes(), kType)) {
      if (part.number == 2 && value) read_shape(part.bytes(), *value);
    }
    const std::int64_t code = integer_field(field.bytes(), 1);
    return code == 0 ? "" : dtype_name(code);
  }
  return "";
}

Value shown_sparse(Bytes message) { return Value::Map{{"sparse", protobuf::shown_bytes(message.size())}}; }

// Writers that follow proto3 leave out a zero or an empty value, and only the declared type is left.
Value absent_value(std::int64_t type) {
  constexpr std::int64_t kFloat = 1, kInt = 2, kString = 3;
  if (type == kFloat) return 0.0F;
  if (type == kInt) return 0;
  if (type == kString) return "";
  return Value::List();
}

}  // namespace

NodeMessage read_node(Bytes message) {
  NodeMessage node;
  for (const Field& field : Fields(message, "an ONNX node")) {
    switch (field.number) {
      case 1: node.inputs.push_back(field.text()); break;
      case 2: node.outputs.push_back(field.text()); break;
      case 3: node.name = field.text(); break;
      case 4: node.type = field.text(); break;
      case 5: node.attributes.push_back(field.bytes()); break;
      case 7: node.domain = field.text(); break;
      case 8: node.overload = field.text(); break;
    }
  }
  if (node.type.empty()) fail(Failure::Damaged, "node '{}' has no operator type", node.name);
  return node;
}

Attribute read_attribute(Bytes message) {
  Attribute attribute;
  protobuf::ShownList list;
  std::string_view reference;
  std::int64_t type = 0;
  for (const Field& field : Fields(message, "an ONNX attribute")) {
    switch (field.number) {
      case 1: attribute.name = field.text(); break;
      case 2: attribute.value = field.float32(); break;
      case 3: attribute.value = field.integer(); break;
      case 4: attribute.value = protobuf::shown_text(field.text()); break;
      case 5: attribute.value = shown_tensor(field.bytes()); break;
      case 6:
      case 11: attribute.graphs.push_back(field.bytes()); break;
      case 7: list.add_numbers<float>(field); break;
      case 8: list.add_numbers<std::int64_t>(field); break;
      case 9: list.add(protobuf::shown_text(field.text())); break;
      case 10: list.add(shown_tensor(field.bytes())); break;
      case 14: attribute.value = read_type(field.bytes(), nullptr); break;
      case 15: list.add(read_type(field.bytes(), nullptr)); break;
      case 20: type = field.integer(); break;
      case 21: reference = field.text(); break;
      case 22: attribute.value = shown_sparse(field.bytes()); break;
      case 23: list.add(shown_sparse(field.bytes())); break;
    }
  }
  if (Value items = list.take(); !items.list() || !items.list()->empty()) attribute.value = std::move(items);
  if (attribute.value.is_null()) attribute.value = absent_value(type);
  if (!reference.empty()) attribute.value = Value::Map{{"refers_to", reference}};
  if (const auto code = attribute.value.integer();
      code && std::count(kDataTypeAttributes.begin(), kDataTypeAttributes.end(), attribute.name) > 0) {
    attribute.value = dtype_name(*code);
  }
  return attribute;
}

std::pair<std::string_view, GraphValue> read_value_info(Bytes message) {
  constexpr std::string_view kWhat = "an ONNX value";
  const std::string_view name = bytes_field(message, 1, kWhat).text();
  GraphValue value{.name = std::string(name)};
  value.dtype = read_type(bytes_field(message, 2, kWhat), &value);
  return {name, std::move(value)};
}

}  // namespace weighbridge::onnx
