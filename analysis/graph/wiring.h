#pragma once

#include <vector>

#include "decoders/graph.h"
#include "decoders/post_order.h"

namespace weighbridge {

inline constexpr std::size_t kNoNode = SIZE_MAX;

// Calls visit(index in Graph::values) for each value on `ports`, in order.
template <class Visit>
void for_each_value(const std::vector<Port>& ports, const Visit& visit) {
  for (const Port& port : ports) {
    for (const std::size_t value : port.values) visit(value);
  }
}

// For each value, the node that computes it, or kNoNode. A variable has none: nodes may read it and write it again,
// and that is no cycle.
std::vector<std::size_t> producers_of(const Graph& graph);

// For each node, the nodes that compute its inputs.
Edges dependencies_of(const Graph& graph);

// Every node after those that it reads, as near to the order of the file as that allows.
PostOrder evaluation_order(const Graph& graph);

// Every node after those that it reads: depth first from each output in turn, then from the rest in name order.
std::vector<std::size_t> canonical_order(const Graph& graph);

// For each graph, those that its nodes' branches name.
Edges branches_of(const std::vector<Graph>& graphs);

// Throws Failure::Damaged, naming a cycle of nodes or of branches. All else here expects graphs that pass.
void refuse_cycles(const std::vector<Graph>& graphs);

// Removes each node i for which keep[i] is false. Values keep their indices.
void keep_nodes(Graph& graph, const std::vector<bool>& keep);

}  // namespace weighbridge
