#include "decoders/onnx/tensors.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "decoders/error.h"
#include "decoders/protobuf/fields.h"
#include "decoders/reading/integers.h"

namespace weighbridge::onnx {
namespace {

using protobuf::Field;
using protobuf::Fields;
using protobuf::Wire;

// A repeated field that holds a tensor's data where raw_data does not.
struct TypedField {
  std::uint32_t number;
  Wire wire;
};
constexpr TypedField kFloats{4, Wire::Fixed32};
constexpr TypedField kInt32s{5, Wire::Varint};  // Also bit patterns of small floats, and bytes of packed values.
constexpr TypedField kStrings{6, Wire::Delimited};
constexpr TypedField kInt64s{7, Wire::Varint};
constexpr TypedField kDoubles{10, Wire::Fixed64};
constexpr TypedField kUint64s{11, Wire::Varint};

struct DataType {
  std::string_view name;
  TypedField field = kInt32s;
};

// clang-format off
constexpr std::array<DataType, 27> kDataTypes = {{
    {"undefined"}, {"float32", kFloats}, {"uint8"}, {"int8"}, {"uint16"}, {"int16"}, {"int32"}, {"int64", kInt64s},
    {"string", kStrings}, {"bool"}, {"float16"}, {"float64", kDoubles}, {"uint32", kUint64s}, {"uint64", kUint64s},
    {"complex64", kFloats}, {"complex128", kDoubles}, {"bfloat16"}, {"float8_e4m3fn"}, {"float8_e4m3fnuz"},
    {"float8_e5m2"}, {"float8_e5m2fnuz"}, {"uint4"}, {"int4"}, {"float4_e2m1"}, {"float8_e8m0"}, {"uint2"}, {"int2"},
}};
// clang-format on

struct TensorMessage {
  Bytes whole;
  std::string name;
  std::vector<std::int64_t> dimensions;
  std::int64_t type = 0;
  Bytes raw;
  std::uint64_t typed_bytes = 0;
  bool is_segment = false;
  bool is_external = false;
  std::string_view location;
  std::string_view offset;
  std::string_view length;
};

void read_external_entry(Bytes entry, TensorMessage& tensor) {
  constexpr std::string_view kWhat = "an ONNX tensor's external_data";
  const std::string_view key = protobuf::bytes_field(entry, 1, kWhat).text();
  const std::string_view value = protobuf::bytes_field(entry, 2, kWhat).text();
  if (key == "location") tensor.location = value;
  if (key == "offset") tensor.offset = value;
  if (key == "length") tensor.length = value;
}

TensorMessage read_message(Bytes message, std::string_view name) {
  TensorMessage tensor{.whole = message};
  for (const Field& field : Fields(message, "an ONNX tensor")) {
    switch (field.number) {
      case 1: protobuf::append_numbers(field, tensor.dimensions); break;
      case 2: tensor.type = field.int32(); break;
      case 3: tensor.is_segment = true; break;
      case kFloats.number:
      case kStrings.number:
      case kDoubles.number: tensor.typed_bytes += field.content.size(); break;
      case 8: tensor.name = field.text(); break;
      case 9: tensor.raw = field.bytes(); break;
      case 13: read_external_entry(field.bytes(), tensor); break;
      case 14: tensor.is_external = field.integer() == 1; break;
    }
  }
  if (!name.empty()) tensor.name = name;
  return tensor;
}

Shape shape_of(const std::vector<std::int64_t>& dimensions, std::string_view name) {
  for (const std::int64_t size : dimensions) {
    if (size < 0) fail(Failure::Damaged, "tensor '{}' has the dimension {}; the file is damaged", name, size);
  }
  return {dimensions.begin(), dimensions.end()};
}

// One packed run of floats is used where it lies. Varints and scattered numbers have to be unpacked.
Bytes typed_data(Bytes message, TypedField typed, std::size_t width, Model& model) {
  constexpr std::string_view kWhat = "an ONNX tensor's data";
  std::size_t runs = 0;
  Field last;
  for (const Field& field : Fields(message, kWhat)) {
    if (field.number != typed.number) continue;
    ++runs;
    last = field;
  }
  if (runs == 0 || (runs == 1 && last.wire == Wire::Delimited && typed.wire != Wire::Varint)) return last.content;
  std::string unpacked;
  for (const Field& field : Fields(message, kWhat)) {
    if (field.number == typed.number) protobuf::append_narrowed(field, typed.wire, width, unpacked);
  }
  return model.keep(std::move(unpacked));
}

Bytes inline_data(const TensorMessage& tensor, const ElementType& type, Model& model) {
  if (!tensor.raw.empty()) return tensor.raw;
  return typed_data(tensor.whole, kDataTypes[static_cast<std::size_t>(tensor.type)].field, type.block_bytes, model);
}

std::uint64_t decimal(std::string_view text, std::uint64_t fallback, std::string_view name) {
  std::uint64_t number = fallback;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (!text.empty() && (error != std::errc() || end != text.data() + text.size())) {
    fail(Failure::Damaged, "tensor '{}' gives '{}' as the offset or length of its external data", name, text);
  }
  return number;
}

Bytes external_data(const TensorMessage& tensor, const Part& file, std::uint64_t size) {
  return file.bytes.slice(decimal(tensor.offset, 0, tensor.name), decimal(tensor.length, size, tensor.name),
                          fmt::format("tensor '{}' in {}", tensor.name, file.name));
}

Tensor without_layout(const TensorMessage& tensor, Shape shape) {
  const std::string dtype = dtype_name(tensor.type);
  std::string reason;
  if (tensor.is_segment) {
    reason = "it is only a segment of a tensor";
  } else if (dtype.starts_with("complex")) {
    reason = "complex numbers are not supported";
  } else if (dtype != "string") {
    reason = fmt::format("its ONNX data type {} is not known", tensor.type);
  }
  return tensor_without_values(tensor.name, dtype, std::move(shape), tensor.raw.size() + tensor.typed_bytes, reason);
}

// Indices are either flat positions or rows of coordinates.
std::vector<std::uint64_t> positions_of(const Tensor& indices, const Shape& shape, std::string_view name) {
  const Shape bounds = indices.shape.size() == 2 ? shape : Shape{element_count(shape, name)};
  if (indices.shape.size() == 2 ? shape.empty() || indices.shape[1] != shape.size() : indices.shape.size() != 1) {
    fail(Failure::Damaged, "sparse tensor '{}' of shape {} has indices of shape {}", name, to_text(shape),
         to_text(indices.shape));
  }
  const Integers numbers(indices);
  std::vector<std::uint64_t> positions(numbers.size() / bounds.size());
  std::uint64_t next = 0;
  for (std::uint64_t& position : positions) {
    for (const std::uint64_t bound : bounds) {
      const std::int64_t index = numbers[next++];
      if (static_cast<std::uint64_t>(index) >= bound)
        fail(Failure::Damaged, "sparse tensor '{}' has the index {}, outside its shape", name, index);
      position = position * bound + static_cast<std::uint64_t>(index);
    }
  }
  return positions;
}

Value only_value(const ElementType& type, Bytes data) {
  std::array<std::uint64_t, 1> lane{};
  type.decode(data.data(), 1, lane.data());
  const Bytes decoded(lane.data(), sizeof(lane));
  if (type.lane == Lane::Float32) return decoded.read<float>(0, "a value");
  if (type.lane == Lane::Float64) return decoded.read<double>(0, "a value");
  return type.lane == Lane::Int64 ? Value(static_cast<std::int64_t>(lane[0])) : Value(lane[0]);
}

// The attributes of Constant that hold bare numbers or strings, and their fields in AttributeProto.
struct ConstantForm {
  std::string_view attribute;
  std::string_view dtype;
  TypedField field;
  bool is_list;
};
constexpr ConstantForm kConstantForms[] = {
    {"value_float", "float32", {2, Wire::Fixed32}, false},   {"value_floats", "float32", {7, Wire::Fixed32}, true},
    {"value_int", "int64", {3, Wire::Varint}, false},        {"value_ints", "int64", {8, Wire::Varint}, true},
    {"value_string", "string", {4, Wire::Delimited}, false}, {"value_strings", "string", {9, Wire::Delimited}, true},
};

Tensor bare_constant(const ConstantForm& form, Bytes attribute, std::string name, Model& model) {
  const auto shape = [&](std::uint64_t count) { return form.is_list ? Shape{count} : Shape{}; };
  if (form.dtype == "string") {
    std::uint64_t count = 0;
    std::uint64_t bytes = 0;
    for (const Field& field : Fields(attribute, "an ONNX attribute")) {
      if (field.number != form.field.number) continue;
      ++count;
      bytes += field.content.size();
    }
    return tensor_without_values(std::move(name), "string", shape(count), bytes, "");
  }
  const ElementType& type = element_type(form.dtype);
  Bytes data = typed_data(attribute, form.field, type.block_bytes, model);
  if (data.empty() && !form.is_list) data = model.keep(std::string(type.block_bytes, '\0'));  // proto3 omits a zero.
  return stored_tensor(std::move(name), type, shape(divide_up(data.size(), type.block_bytes)), data);
}

}  // namespace

std::string dtype_name(std::int64_t code) {
  const auto index = static_cast<std::uint64_t>(code);
  return index < kDataTypes.size() ? std::string(kDataTypes[index].name) : fmt::format("unknown({})", code);
}

Value shown_tensor(Bytes message) {
  const TensorMessage tensor = read_message(message, {});
  Value::Map shown = {{"dtype", dtype_name(tensor.type)}, {"shape", Value::list_of(tensor.dimensions)}};
  const ElementType* type = find_element_type(dtype_name(tensor.type));
  if (type && type->block_values == 1 && message.size() < protobuf::kMaxShownText) {
    Model scratch;
    const Bytes data = inline_data(tensor, *type, scratch);
    if (data.size() == type->block_bytes) shown.emplace_back("value", only_value(*type, data));
  }
  return shown;
}

Tensor TensorReader::dense(Bytes message, std::string_view name) {
  TensorMessage tensor = read_message(message, name);
  Shape shape = shape_of(tensor.dimensions, tensor.name);
  const ElementType* type = find_element_type(dtype_name(tensor.type));
  if (!type || tensor.is_segment) return without_layout(tensor, std::move(shape));
  const std::uint64_t size = type->bytes_for(element_count(shape, tensor.name));
  const Part* file = tensor.is_external ? context_.parts.resolve(context_.main, tensor.location) : nullptr;
  if (tensor.is_external && !file) {
    return tensor_without_values(
        tensor.name, std::string(type->name), std::move(shape), size,
        fmt::format("its data file '{}' is not among the model's files; add it beside the model", tensor.location));
  }
  const Bytes data = file ? external_data(tensor, *file, size) : inline_data(tensor, *type, model_);
  if (data.size() != size) {
    fail(Failure::Damaged, "tensor '{}' needs {} bytes as {} of shape {}, but holds {}", tensor.name, size, type->name,
         to_text(shape), data.size());
  }
  return stored_tensor(std::move(tensor.name), *type, std::move(shape), data);
}

Tensor TensorReader::sparse(Bytes message, std::string_view name) {
  constexpr std::string_view kWhat = "an ONNX sparse tensor";
  std::vector<std::int64_t> dimensions;
  for (const Field& field : Fields(message, kWhat)) {
    if (field.number == 3) protobuf::append_numbers(field, dimensions);
  }
  Tensor tensor = dense(protobuf::bytes_field(message, 1, kWhat), name);
  const Bytes index_message = protobuf::bytes_field(message, 2, kWhat);
  const bool is_all_zero = tensor.count == 0 && index_message.empty();
  const Tensor indices =
      is_all_zero ? stored_tensor(tensor.name, element_type("int64"), {0}, {}) : dense(index_message, tensor.name);
  tensor.shape = shape_of(dimensions, tensor.name);
  tensor.count = element_count(tensor.shape, tensor.name);
  tensor.bytes += indices.bytes;
  if (!tensor.values) return tensor;
  if (!indices.unavailable.empty()) {
    return tensor_without_values(tensor.name, tensor.dtype, tensor.shape, tensor.bytes, indices.unavailable);
  }
  // Positions are held in memory, and many tensors may name the same external indices.
  constexpr std::uint64_t kMaxExternalPositions = 1 << 27;
  sparse_positions_ += indices.count;
  if (sparse_positions_ > context_.main.bytes.size() + kMaxExternalPositions) {
    fail(Failure::OverLimit, "the sparse tensors have more than {} external indices", kMaxExternalPositions);
  }
  tensor.values =
      views::sparse(tensor.values, positions_of(indices, tensor.shape, tensor.name), tensor.count, tensor.name);
  return tensor;
}

std::optional<Tensor> TensorReader::constant(Bytes attribute, std::string_view name) {
  const auto field = [&](std::uint32_t number) {
    return protobuf::bytes_field(attribute, number, "an ONNX attribute");
  };
  if (!field(21).empty()) return std::nullopt;  // ref_attr_name: whoever calls the function gives the value.
  const std::string_view kind = field(1).text();
  if (kind == "value") return dense(field(5), name);
  if (kind == "sparse_value") return sparse(field(22), name);
  for (const ConstantForm& form : kConstantForms) {
    if (form.attribute == kind) return bare_constant(form, attribute, std::string(name), model_);
  }
  return std::nullopt;
}

}  // namespace weighbridge::onnx
