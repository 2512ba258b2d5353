#include "decoders/tensor.h"

#include <array>

namespace weighbridge {

std::string_view role_name(Role role) {
  constexpr std::array<std::string_view, 5> kNames = {"weight", "codes", "scale", "alias", "other"};
  return kNames[static_cast<std::size_t>(role)];
}

Tensor stored_tensor(std::string name, const ElementType& type, Shape shape, Bytes data, std::endian order) {
  Tensor tensor;
  tensor.count = element_count(shape, name);
  tensor.values = views::packed(type, data, tensor.count, name, order);
  tensor.bytes = type.bytes_for(tensor.count);
  tensor.name = std::move(name);
  tensor.dtype = type.name;
  tensor.shape = std::move(shape);
  if (type.family == Family::Block)
    tensor.quantization = Value::Map{{"kind", "block"}, {"block_size", type.block_values}};
  return tensor;
}

Tensor tensor_without_values(std::string name, std::string dtype, Shape shape, std::uint64_t bytes,
                             std::string reason) {
  Tensor tensor;
  tensor.count = element_count(shape, name);
  tensor.name = std::move(name);
  tensor.dtype = std::move(dtype);
  tensor.shape = std::move(shape);
  tensor.bytes = bytes;
  tensor.unavailable = std::move(reason);
  return tensor;
}

}  // namespace weighbridge
