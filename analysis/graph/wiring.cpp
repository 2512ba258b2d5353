#include "analysis/graph/wiring.h"

#include <algorithm>

#include "decoders/error.h"

namespace weighbridge {

std::vector<std::size_t> producers_of(const Graph& graph) {
  std::vector<std::size_t> producers(graph.values.size(), kNoNode);
  for (std::size_t node = 0; node < graph.nodes.size(); ++node) {
    for_each_value(graph.nodes[node].outputs, [&](std::size_t value) {
      if (member(graph.values[value].details, "variable").is_null()) producers[value] = node;
    });
  }
  return producers;
}

Edges dependencies_of(const Graph& graph) {
  const std::vector<std::size_t> producers = producers_of(graph);
  Edges edges(graph.nodes.size());
  for (std::size_t node = 0; node < graph.nodes.size(); ++node) {
    for_each_value(graph.nodes[node].inputs, [&](std::size_t value) {
      if (producers[value] != kNoNode) edges[node].push_back(producers[value]);
    });
  }
  return edges;
}

PostOrder evaluation_order(const Graph& graph) {
  const std::vector<std::size_t> producers = producers_of(graph);
  bool is_in_order = true;
  for (std::size_t node = 0; node < graph.nodes.size(); ++node) {
    for_each_value(graph.nodes[node].inputs, [&](std::size_t value) {
      is_in_order = is_in_order && (producers[value] == kNoNode || producers[value] < node);
    });
  }
  // Most files are, and need no edges.
  return post_order(is_in_order ? Edges(graph.nodes.size()) : dependencies_of(graph));
}

std::vector<std::size_t> canonical_order(const Graph& graph) {
  const Edges edges = dependencies_of(graph);
  const std::vector<std::size_t> producers = producers_of(graph);
  std::vector<std::size_t> starts;
  for (const std::size_t output : graph.outputs) {
    if (producers[output] != kNoNode) starts.push_back(producers[output]);
  }
  starts = post_order(edges, starts).order;
  if (starts.size() == graph.nodes.size()) return starts;

  std::vector<bool> is_reached(graph.nodes.size());
  for (const std::size_t node : starts) is_reached[node] = true;
  const auto reached = static_cast<std::ptrdiff_t>(starts.size());
  for (std::size_t node = 0; node < graph.nodes.size(); ++node) {
    if (!is_reached[node]) starts.push_back(node);
  }
  std::stable_sort(starts.begin() + reached, starts.end(),
                   [&](std::size_t a, std::size_t b) { return graph.nodes[a].name < graph.nodes[b].name; });
  return post_order(edges, starts).order;
}

Edges branches_of(const std::vector<Graph>& graphs) {
  Edges edges(graphs.size());
  for (std::size_t graph = 0; graph < graphs.size(); ++graph) {
    for (const Node& node : graphs[graph].nodes) {
      for (const Branch& branch : node.branches) edges[graph].push_back(branch.graph);
    }
  }
  return edges;
}

void refuse_cycles(const std::vector<Graph>& graphs) {
  for (const Graph& graph : graphs) {
    const std::vector<std::size_t> cycle = evaluation_order(graph).cycle;
    if (cycle.empty()) continue;
    fail(Failure::Damaged, "graph '{:.200}' has a cycle of nodes: {}", graph.name,
         cycle_text(cycle, [&](std::size_t node) -> std::string_view { return graph.nodes[node].name; }));
  }
  std::vector<std::size_t> cycle = post_order(branches_of(graphs)).cycle;
  if (cycle.empty()) return;
  std::reverse(cycle.begin(), cycle.end());  // From caller to callee.
  fail(Failure::Damaged, "the graphs have a cycle of branches: {}",
       cycle_text(cycle, [&](std::size_t graph) -> std::string_view { return graphs[graph].name; }));
}

void keep_nodes(Graph& graph, const std::vector<bool>& keep) {
  std::size_t kept = 0;
  for (std::size_t node = 0; node < graph.nodes.size(); ++node) {
    if (!keep[node]) continue;
    if (kept != node) graph.nodes[kept] = std::move(graph.nodes[node]);
    ++kept;
  }
  graph.nodes.resize(kept);
}

}  // namespace weighbridge
