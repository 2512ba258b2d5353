#include <algorithm>
#include <tuple>

#include <fmt/core.h>

#include "decoders/model.h"
#include "decoders/name_map.h"
#include "decoders/roles.h"

namespace weighbridge {
namespace {

void make_names_unique(std::vector<Tensor>& tensors) {
  NameMap<std::uint64_t> repeats;
  repeats.reserve(tensors.size());
  for (Tensor& tensor : tensors) {
    const auto [last_number, is_new] = repeats.add(tensor.name, 1);
    if (is_new) continue;
    std::string numbered;
    do {
      numbered = fmt::format("{}#{}", tensor.name, ++last_number);
    } while (repeats.find(numbered) != nullptr);
    tensor.name = std::move(numbered);
    repeats.add(tensor.name, 1);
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
  using Key = std::tuple<std::uintptr_t, std::uint64_t, const ElementType*>;  // Address, count and type.
  std::vector<std::pair<Key, std::size_t>> users;
  users.reserve(tensors.size());
  for (std::size_t index = 0; index < tensors.size(); ++index) {
    const Tensor& tensor = tensors[index];
    const View::Packed* storage = whole_storage(tensor);
    if (storage == nullptr || tensor.alias_of || storage->bytes.size() != storage->type->bytes_for(tensor.count))
      continue;
    users.emplace_back(Key(reinterpret_cast<std::uintptr_t>(storage->bytes.data()), tensor.count, storage->type),
                       index);
  }
  if (!std::ranges::is_sorted(users)) std::ranges::sort(users);
  for (std::size_t first = 0, next = 1; next < users.size(); ++next) {
    if (users[next].first == users[first].first) {
      tensors[users[next].second].alias_of = users[first].second;
    } else {
      first = next;
    }
  }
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
  }
  infer_roles(model);
}

}  // namespace weighbridge
