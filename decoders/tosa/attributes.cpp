#include "decoders/tosa/attributes.h"

#include "decoders/error.h"
#include "kernels/element_type.h"

namespace weighbridge::tosa {
namespace {

// Bounds and padding values are stored as the bytes of one element.
Value single_element(const DataType* type, Bytes blob) {
  const ElementType* row = type != nullptr ? &element_type(type->storage) : nullptr;
  if (row == nullptr || row->block_values != 1 || blob.size() < row->block_bytes) return flat::opaque_bytes(blob);
  const auto decoded = [&]<class T>(T number) {
    row->decode(blob.data(), 1, &number);
    return number;
  };
  if (row->lane != Lane::Float32 && row->lane != Lane::Float64) return decoded(std::int64_t{});
  const double number = row->lane == Lane::Float32 ? decoded(0.0F) : decoded(0.0);
  return row->is_integer() ? Value(static_cast<std::int64_t>(number)) : Value(static_cast<float>(number));
}

}  // namespace

void read_attributes(File& file, const wire::Operator& stored, const DataType* operand_type, Node& node) {
  const Numbering& numbering = file.numbering();
  if (numbering.attributes() == nullptr) return;
  const auto read_blob = [&](std::string_view field, Bytes blob) {
    if (field.ends_with("_fp")) return single_element(numbering.type_named("FP32"), blob);
    return single_element(field.ends_with("_val") ? operand_type : nullptr, blob);
  };
  try {
    file.buffer().read_member(*numbering.attributes(), static_cast<std::uint8_t>(stored.attribute_type()),
                              stored.attribute(), read_blob, node.attributes, node.problems);
  } catch (const Error& error) {
    if (error.failure() != Failure::Damaged) throw;
    node.problems.push_back(fmt::format("its attributes cannot be read: {}", error.what()));
  }
}

}  // namespace weighbridge::tosa
