#include <tuple>

#include <boost/unordered/unordered_flat_map.hpp>
#include <fmt/core.h>

#include "decoders/model.h"

namespace weighbridge {
namespace {

void make_names_unique(std::vector<Tensor>& tensors) {
  boost::unordered_flat_map<std::string_view, std::uint64_t> repeats;
  repeats.reserve(tensors.size());
  for (Tensor& tensor : tensors) {
    const auto [first, is_new] = repeats.try_emplace(tensor.name, 1);
    if (is_new) continue;
    std::string numbered;
    do {
      numbered = fmt::format("{}#{}", tensor.name, ++first->second);
    } while (repeats.contains(numbered));
    tensor.name = std::move(numbered);
    repeats.emplace(tensor.name, 1);
  }
}

void name_nodes(Graph& graph) {
  for (Node& node : graph.nodes) {
    if (!node.name.empty() || node.outputs.empty() || node.outputs.front().values.empty()) continue;
    node.name = graph.values[node.outputs.front().values.front()].name;
  }
}

// A use by an operator that only converts a weight is listed, and so are the uses of its result.
void find_uses(const Graph& graph, std::size_t graph_index, std::vector<Tensor>& tensors) {
  std::vector<std::optional<std::size_t>> carried(graph.values.size());
  for (std::size_t value = 0; value < carried.size(); ++value) carried[value] = graph.values[value].tensor;
  for (std::size_t index = 0; index < graph.nodes.size(); ++index) {
    const Node& node = graph.nodes[index];
    for (std::size_t port = 0; port < node.inputs.size(); ++port) {
      for (const std::size_t value : node.inputs[port].values) {
        if (carried[value]) tensors[*carried[value]].used_by.push_back({graph_index, index, port});
      }
    }
    if (!node.passes_through || node.inputs.empty() || node.outputs.empty()) continue;
    const auto& from = node.inputs.front().values;
    const auto& to = node.outputs.front().values;
    if (!from.empty() && !to.empty() && !carried[to.front()]) carried[to.front()] = carried[from.front()];
  }
}

// The stored bytes that a tensor covers whole, perhaps in another order or under its own scales.
const View::Packed* whole_storage(const Tensor& tensor) {
  if (!tensor.values || tensor.count == 0 || !tensor.derived_from.empty()) return nullptr;
  if (const auto* packed = tensor.values->as<View::Packed>()) return packed;
  const ViewPtr codes = views::in_storage_order(views::codes_of(tensor.values));
  return codes->as<View::Packed>() != nullptr ? views::storage_of(*tensor.values) : nullptr;
}

void find_aliases(std::vector<Tensor>& tensors) {
  using Key = std::tuple<const std::byte*, std::uint64_t, const ElementType*>;
  boost::unordered_flat_map<Key, std::size_t> first_user;
  first_user.reserve(tensors.size());
  for (std::size_t index = 0; index < tensors.size(); ++index) {
    Tensor& tensor = tensors[index];
    const View::Packed* storage = whole_storage(tensor);
    if (storage == nullptr || tensor.alias_of || storage->bytes.size() != storage->type->bytes_for(tensor.count))
      continue;
    const auto [first, is_new] = first_user.try_emplace({storage->bytes.data(), tensor.count, storage->type}, index);
    if (!is_new) tensor.alias_of = first->second;
  }
}

bool has_part(std::string_view name, std::initializer_list<std::string_view> parts) {
  return std::any_of(parts.begin(), parts.end(), [&](std::string_view part) { return name.find(part) != name.npos; });
}

bool has_ending(std::string_view name, std::initializer_list<std::string_view> endings) {
  return std::any_of(endings.begin(), endings.end(), [&](std::string_view ending) { return name.ends_with(ending); });
}

// Checkpoints keep optimizer state, masks and tables of positions beside the weights.
bool is_named_as_state(const Tensor& tensor) {
  const std::string_view name = tensor.name;
  const bool is_causal_mask = tensor.shape.size() == 4 && has_ending(name, {"attn.bias", "attention.bias"});
  return is_causal_mask || name.starts_with("optimizer") || has_part(name, {".optimizer"}) ||
         has_ending(name, {".exp_avg", ".exp_avg_sq", ".momentum_buffer", "masked_bias", "causal_mask", "attn_mask",
                           "attention_mask", ".inv_freq", "rope_freqs.weight"});
}

bool feeds_a_layer(const Tensor& tensor, const Model& model) {
  return std::any_of(tensor.used_by.begin(), tensor.used_by.end(), [&](const Use& use) {
    const Node& node = model.graphs[use.graph].nodes[use.node];
    const std::string_view port = node.inputs[use.port].name;
    return node.category == Category::Layer &&
           !has_part(port, {"shape", "size", "zp", "zero", "indices", "lens", "lookup"});
  });
}

Role likely_role(const Tensor& tensor, const Model& model) {
  if (!tensor.values && tensor.unavailable.empty()) return Role::Other;
  if (is_named_as_state(tensor)) return Role::Other;
  const bool is_integer = tensor.dtype == "bool" || tensor.dtype.starts_with("int") || tensor.dtype.starts_with("uint");
  if (!is_integer || !tensor.quantization.is_null()) return Role::Weight;
  if (!tensor.used_by.empty()) return feeds_a_layer(tensor, model) ? Role::Weight : Role::Other;
  // With no operator to go by: counters and indices are wide, and so narrow integers are taken as weights.
  const bool is_narrow = tensor.dtype != "bool" && !has_ending(tensor.dtype, {"32", "48", "64"});
  return is_narrow && tensor.count > 1 && !has_part(tensor.name, {"mask"}) ? Role::Weight : Role::Other;
}

}  // namespace

void finish_model(Model& model) {
  make_names_unique(model.tensors);
  for (std::size_t index = 0; index < model.graphs.size(); ++index) {
    name_nodes(model.graphs[index]);
    find_uses(model.graphs[index], index, model.tensors);
  }
  find_aliases(model.tensors);
  for (Tensor& tensor : model.tensors) {
    if (!tensor.derived_from.empty()) tensor.used_by = model.tensors[tensor.derived_from.front()].used_by;
    if (!tensor.role) tensor.role = tensor.alias_of ? Role::Alias : likely_role(tensor, model);
  }
}

}  // namespace weighbridge
