#include "analysis/graph/summary.h"

#include <algorithm>
#include <utility>

#include "analysis/graph/wiring.h"

namespace weighbridge {
namespace {

using Index = std::optional<std::size_t>;

// For each tensor, the one that counts as its parameters, if any does.
std::vector<Index> counted_tensors(const std::vector<Tensor>& tensors) {
  std::vector<Index> counted(tensors.size());
  for (std::size_t index = 0; index < tensors.size(); ++index) {
    const Tensor& tensor = tensors[index];
    const bool is_shared_weight = tensor.role == Role::Alias && tensor.alias_of && counted[*tensor.alias_of];
    if (tensor.role == Role::Weight || is_shared_weight) counted[index] = index;
    if (!tensor.derived_from.empty() && !counted[tensor.derived_from[0]]) counted[tensor.derived_from[0]] = index;
  }
  return counted;
}

Index first_value(const std::vector<Port>& ports) {
  return ports.empty() || ports[0].values.empty() ? std::nullopt : Index(ports[0].values[0]);
}

std::vector<NodeWeights> weights_in(const Graph& graph, const std::vector<Tensor>& tensors,
                                    const std::vector<Index>& counted, std::vector<const Node*>& last_readers) {
  std::vector<Index> carried(graph.values.size());
  std::vector<bool> is_read(graph.values.size());
  for (std::size_t value = 0; value < carried.size(); ++value) {
    if (const Index tensor = graph.values[value].tensor) carried[value] = counted[*tensor];
  }
  for (const Node& node : graph.nodes) for_each_value(node.inputs, [&](std::size_t value) { is_read[value] = true; });

  std::vector<NodeWeights> weights(graph.nodes.size());
  for (const std::size_t index : evaluation_order(graph).order) {
    const Node& node = graph.nodes[index];
    const Index from = first_value(node.inputs);
    const Index to = first_value(node.outputs);
    const bool hands_on = node.passes_through && from && to && is_read[*to] && carried[*from];
    if (hands_on) carried[*to] = carried[*from];
    for_each_value(node.inputs, [&](std::size_t value) {
      if (!carried[value] || (hands_on && value == from)) return;
      if (std::exchange(last_readers[*carried[value]], &node) == &node) return;
      weights[index].tensors.push_back(*carried[value]);
      weights[index].parameters += tensors[*carried[value]].count;
    });
  }
  return weights;
}

}  // namespace

std::map<std::string_view, std::uint64_t> count_operators(const std::vector<Graph>& graphs) {
  std::map<std::string_view, std::uint64_t> counts;
  for (const Graph& graph : graphs) {
    for (const Node& node : graph.nodes) ++counts[node.type];
  }
  return counts;
}

std::vector<std::vector<NodeWeights>> weights_of(const std::vector<Graph>& graphs, const std::vector<Tensor>& tensors) {
  const std::vector<Index> counted = counted_tensors(tensors);
  std::vector<const Node*> last_readers(tensors.size());
  std::vector<std::vector<NodeWeights>> weights;
  for (const Graph& graph : graphs) weights.push_back(weights_in(graph, tensors, counted, last_readers));
  return weights;
}

}  // namespace weighbridge
