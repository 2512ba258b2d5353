#include "decoders/tflite/constants.h"

#include "decoders/error.h"
#include "decoders/tflite/encodings.h"
#include "decoders/tflite/quantization.h"
#include "decoders/tflite/sparsity.h"

namespace weighbridge::tflite {
namespace {

std::string why_without_values(const std::string& dtype) {
  if (dtype == "string") return "";
  if (dtype.starts_with("complex")) return "complex numbers are not analysed";
  return fmt::format("no stored layout is known for the type {}", dtype);
}

void require_size(const ElementType& type, std::uint64_t count, const Shape& shape, Bytes bytes,
                  std::string_view name) {
  if (type.bytes_for(count) == bytes.size()) return;
  fail(Failure::Damaged,
       "tensor '{}' is {} {} and stores {} values, which take {} bytes, but its buffer holds {}; "
       "export the model again",
       name, type.name, to_text(shape), count, type.bytes_for(count), bytes.size());
}

Tensor sparse_tensor(File& file, const wire::SparsityParameters& sparsity, const std::string& name,
                     const ElementType& type, const Shape& shape, Bytes bytes) {
  const std::uint64_t count = element_count(shape, name);
  const std::uint64_t capacity = divide_up(bytes.size(), type.block_bytes) * type.block_values;
  std::vector<std::uint64_t> positions = sparse_positions(sparsity, shape, capacity, name, file.buffer());
  require_size(type, positions.size(), shape, bytes, name);
  Tensor tensor = stored_tensor(name, type, {positions.size()}, bytes);
  tensor.shape = shape;
  tensor.count = count;
  tensor.values = views::sparse(tensor.values, std::move(positions), count, name);
  return tensor;
}

// Its stored numbers in their logical places, before any scale.
Tensor read_tensor(File& file, const wire::Tensor& stored, const GraphValue& value, const Storage& storage,
                   const Encoding& encoding) {
  const Shape shape = flat::constant_shape(stored.shape(), value.name);
  const auto without_values = [&](std::string_view reason) {
    return tensor_without_values(value.name, value.dtype, shape, storage.bytes.size(), std::string(reason));
  };
  const ElementType* type = find_element_type(value.dtype);
  if (!storage.unavailable.empty()) return without_values(storage.unavailable);
  if (!encoding.unavailable.empty()) return without_values(encoding.unavailable);
  if (type == nullptr) return without_values(why_without_values(value.dtype));

  Tensor tensor;
  if (stored.sparsity() != nullptr && flat::items(stored.sparsity()->dim_metadata()).size() != 0) {
    tensor = sparse_tensor(file, *stored.sparsity(), value.name, *type, shape, storage.bytes);
  } else {
    require_size(*type, element_count(shape, value.name), shape, storage.bytes, value.name);
    tensor = stored_tensor(value.name, *type, shape, storage.bytes);
  }
  if (encoding.layout != Encoding::Layout::Plain) tensor.values = unshuffled(tensor, encoding.layout);
  if (!tensor.values) return without_values("its type or shape do not fit the weights_format of its operator");
  tensor.role = encoding.role;
  return tensor;
}

// A sparse tensor of zeros alone stores nothing, and is a constant all the same.
bool is_all_gaps(const wire::Tensor& tensor) {
  if (tensor.sparsity() == nullptr) return false;
  const auto& levels = flat::items(tensor.sparsity()->dim_metadata());
  return std::any_of(levels.begin(), levels.end(),
                     [](const auto* level) { return level->array_segments() != nullptr; });
}

}  // namespace

void read_constants(File& file, const wire::SubGraph& subgraph, const wire::CompressedSubgraph* compressed,
                    Graph& graph, Model& model) {
  const std::unordered_map<std::size_t, Encoding> encodings = find_encodings(graph, compressed, model.warnings);
  const auto& tensors = flat::items(subgraph.tensors());
  for (flatbuffers::uoffset_t index = 0; index < tensors.size(); ++index) {
    GraphValue& value = graph.values[index];
    std::optional<Storage> storage = file.storage_of(*tensors[index], value.name);
    if (!storage && is_all_gaps(*tensors[index])) storage.emplace();
    if (!storage) continue;
    const auto encoding = encodings.find(index);
    value.tensor = model.tensors.size();
    model.tensors.push_back(read_tensor(file, *tensors[index], value, *storage,
                                        encoding != encodings.end() ? encoding->second : Encoding{}));
  }
  dequantize_constants(file, subgraph, graph, model);
}

}  // namespace weighbridge::tflite
