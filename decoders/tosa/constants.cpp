#include "decoders/tosa/constants.h"

#include <algorithm>

#include "decoders/error.h"

namespace weighbridge::tosa {
namespace {

constexpr int kMxint8FixPoint = 6;

struct Uses {
  bool made_by_const = false;
  bool as_scale = false;
  bool as_operand = false;
};

bool is_scale_port(std::string_view port) {
  return port == "multiplier" || port == "shift" || port.ends_with("_zp") || port.ends_with("_scale");
}

using UsesByValue = std::unordered_map<const GraphValue*, Uses>;

void note_uses(const Graph& graph, const Node& node, UsesByValue& uses) {
  for (const Port& port : node.inputs) {
    for (const std::size_t value : port.values) {
      Uses& use = uses[&graph.values[value]];
      (is_scale_port(port.name) ? use.as_scale : use.as_operand) = true;
    }
  }
  if (node.type != "CONST") return;
  for (const Port& port : node.outputs) {
    for (const std::size_t value : port.values) uses[&graph.values[value]].made_by_const = true;
  }
}

UsesByValue find_uses(const BlockGraphs& graphs) {
  UsesByValue uses;
  for (const Graph* graph : graphs.of_block) {
    for (const Node& node : graph->nodes) note_uses(*graph, node, uses);
  }
  for (const auto& [inner, outer] : graphs.captures) {
    uses[outer].as_scale |= uses[inner].as_scale;
    uses[outer].as_operand |= uses[inner].as_operand;
  }
  return uses;
}

bool has_elements(const wire::Tensor& tensor) {
  const auto& shape = flat::items(tensor.shape());
  return std::all_of(shape.begin(), shape.end(), [](std::int32_t size) { return size > 0; });
}

class ConstantReader {
 public:
  ConstantReader(File& file, UsesByValue uses, Model& model) : file_(file), uses_(std::move(uses)), model_(model) {}

  void read(const wire::Block& block, Graph& graph);

 private:
  Tensor read_tensor(const wire::Tensor& stored, const GraphValue& value, Bytes data) const;
  void apply_block_scales(const wire::Tensor& stored, Tensor& tensor) const;
  void mark_repeated_variable(const wire::Tensor& stored, Bytes data);

  File& file_;
  UsesByValue uses_;
  Model& model_;
  // The index in Model::tensors and the initial value of each variable.
  std::unordered_map<std::string_view, std::pair<std::size_t, Bytes>> variables_;
};

void ConstantReader::read(const wire::Block& block, Graph& graph) {
  std::size_t next = 0;
  for (const wire::Tensor* stored : flat::items(block.tensors())) {
    GraphValue& value = graph.values[next++];
    const Uses& use = uses_[&value];
    const Bytes data = file_.data_of(*stored);
    const DataType* type = file_.numbering().type(static_cast<std::uint32_t>(stored->type()));
    const bool is_shape = type != nullptr && type->is_shape();
    if (data.empty() && (!use.made_by_const || is_shape || !has_elements(*stored))) continue;

    value.tensor = model_.tensors.size();
    Tensor& tensor = model_.tensors.emplace_back(read_tensor(*stored, value, data));
    if (use.as_scale && !use.as_operand) tensor.role = Role::Scale;
    if (is_shape) tensor.role = Role::Other;
    if (stored->variable()) mark_repeated_variable(*stored, data);
  }
  for (const wire::ShapeValue* stored : flat::items(block.shapes())) {
    GraphValue& value = graph.values[next++];
    const Bytes data = file_.data_of(*stored);
    if (data.empty()) continue;
    value.tensor = model_.tensors.size();
    model_.tensors.emplace_back(stored_tensor(value.name, element_type("int64"), {stored->rank()}, data)).role =
        Role::Other;
  }
}

Tensor ConstantReader::read_tensor(const wire::Tensor& stored, const GraphValue& value, Bytes data) const {
  const Shape shape = stored.is_unranked() ? Shape() : flat::constant_shape(stored.shape(), value.name);
  const auto without_values = [&](std::string reason) {
    return tensor_without_values(value.name, value.dtype, shape, data.size(), std::move(reason));
  };
  const DataType* type = file_.numbering().type(static_cast<std::uint32_t>(stored.type()));
  if (data.empty()) return without_values("a CONST operator names it, but the file does not hold its data");
  if (stored.is_unranked()) return without_values("it has data but no rank, so its size is not known");
  if (type == nullptr) return without_values(fmt::format("no stored layout is known for the type {}", value.dtype));

  Tensor tensor = stored_tensor(value.name, element_type(type->storage), shape, data);
  tensor.dtype = type->dtype;
  if (type->wire_name == "MXINT8") {
    tensor.values = views::fix_point(tensor.values, kMxint8FixPoint, tensor.name);
    tensor.quantization = Value::Map{{"kind", "fixpoint"}, {"fix_point", kMxint8FixPoint}};
  }
  if (stored.block_shape() != wire::BlockShape::UNKNOWN || !file_.scales_of(stored).empty()) {
    apply_block_scales(stored, tensor);
  }
  return tensor;
}

void ConstantReader::apply_block_scales(const wire::Tensor& stored, Tensor& tensor) const {
  const auto size = static_cast<std::uint32_t>(stored.block_shape());
  const DataType* type = file_.numbering().type(static_cast<std::uint32_t>(stored.scale_type()));
  const Bytes data = file_.scales_of(stored);
  if (stored.block_shape() != wire::BlockShape::BLOCK_SHAPE_32 || type == nullptr || type->dtype != type->storage ||
      data.empty() || tensor.shape.empty() || tensor.shape.back() % size != 0) {
    tensor.values = nullptr;
    tensor.unavailable = "it is block-scaled, but not by one scale of a known type for each 32 values of its last axis";
    return;
  }
  const ElementType& scale_type = element_type(type->storage);
  const ViewPtr scales = views::packed(scale_type, data, tensor.count / size, tensor.name);
  Shape blocks(tensor.shape.size(), 1);
  blocks.back() = size;
  tensor.values = views::affine(tensor.values, views::per_block(scales, tensor.shape, blocks, tensor.name));
  tensor.bytes += scale_type.bytes_for(scales->count);
  tensor.quantization = Value::Map{{"kind", "block"}, {"axis", tensor.shape.size() - 1}, {"block_size", size}};
}

// The MLIR exporter repeats each variable, with its data, in every block.
void ConstantReader::mark_repeated_variable(const wire::Tensor& stored, Bytes data) {
  const std::string_view own_name = flat::text(stored.variable_name());
  const auto [entry, is_new] =
      variables_.try_emplace(own_name.empty() ? flat::text(stored.name()) : own_name, model_.tensors.size() - 1, data);
  if (is_new) return;
  const auto& [first_index, first_data] = entry->second;
  const Tensor& first = model_.tensors[first_index];
  Tensor& tensor = model_.tensors.back();
  file_.buffer().spend(data.size() / 16);
  if (first.dtype != tensor.dtype || first.shape != tensor.shape || first_data.text() != data.text()) return;
  tensor.role = Role::Alias;
  tensor.alias_of = first_index;
}

}  // namespace

void read_constants(File& file, const BlockGraphs& graphs, Model& model) {
  ConstantReader reader(file, find_uses(graphs), model);
  for (std::size_t block = 0; block < file.blocks().size(); ++block)
    reader.read(*file.blocks()[block].block, *graphs.of_block[block]);
  for (const auto& [inner, outer] : graphs.captures) {
    inner->tensor = outer->tensor;
    ++outer->nested_uses;
  }
}

}  // namespace weighbridge::tosa
