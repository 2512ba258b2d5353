#include "decoders/model.h"

namespace weighbridge {

Bytes Model::keep(std::string unpacked) {
  const auto owner = std::make_shared<const std::string>(std::move(unpacked));
  owners.push_back(owner);
  return Bytes(*owner);
}

Tensor& Model::add_derived(std::string logical_name, std::string dtype, Shape shape, ViewPtr values, Value quantization,
                           std::vector<std::size_t> sources) {
  Tensor tensor;
  for (const std::size_t source : sources) {
    tensors[source].role = source == sources.front() ? Role::Codes : Role::Scale;
    tensor.bytes += tensors[source].bytes;
  }
  tensor.name = logical_name + " (dequantized)";
  tensor.logical_name = std::move(logical_name);
  tensor.dtype = std::move(dtype);
  tensor.count = element_count(shape, tensor.name);
  tensor.shape = std::move(shape);
  tensor.values = std::move(values);
  tensor.quantization = std::move(quantization);
  tensor.role = Role::Weight;
  tensor.derived_from = std::move(sources);
  return tensors.emplace_back(std::move(tensor));
}

bool Model::complete() const {
  return missing.empty() &&
         std::all_of(tensors.begin(), tensors.end(), [](const Tensor& tensor) { return tensor.unavailable.empty(); });
}

std::optional<std::size_t> Model::find_tensor(std::string_view name) const {
  std::optional<std::size_t> by_name;
  for (std::size_t index = 0; index < tensors.size(); ++index) {
    const Tensor& tensor = tensors[index];
    if (!tensor.logical_name.empty() && tensor.logical_name == name) return index;
    if (!by_name && tensor.name == name) by_name = index;
  }
  return by_name;
}

}  // namespace weighbridge
