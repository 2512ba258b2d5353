#include "analysis/graph/cut.h"

#include <map>
#include <unordered_map>

#include "analysis/graph/wiring.h"
#include "decoders/error.h"

namespace weighbridge {
namespace {

struct Place {
  std::size_t graph;
  std::size_t node;
  std::optional<std::size_t> value;  // One of its outputs; otherwise all.
};

// The names must outlive the index.
std::unordered_map<std::string_view, Place> index_names(const std::vector<Graph>& graphs, const Value& synonyms) {
  std::unordered_map<std::string_view, Place> places;
  for (std::size_t index = 0; index < graphs.size(); ++index) {
    const Graph& graph = graphs[index];
    for (std::size_t node = 0; node < graph.nodes.size(); ++node)
      places.try_emplace(graph.nodes[node].name, index, node);
    const std::vector<std::size_t> producers = producers_of(graph);
    for (std::size_t value = 0; value < producers.size(); ++value) {
      if (producers[value] != kNoNode) places.try_emplace(graph.values[value].name, index, producers[value], value);
    }
  }
  if (!synonyms.map()) return places;
  for (const auto& [synonym, name] : *synonyms.map()) {
    if (const auto meant = places.find(to_text(name)); meant != places.end()) {
      places.try_emplace(synonym, Place(meant->second));
    }
  }
  return places;
}

// A nested graph reads values of this one by name, with no port to show it. Those reads become edges to the graphs,
// which are numbered after the nodes.
Edges dependencies_with_branches(const std::vector<Graph>& graphs, std::size_t index) {
  const Graph& graph = graphs[index];
  Edges edges = dependencies_of(graph);
  const std::vector<std::size_t> producers = producers_of(graph);
  std::unordered_map<std::string_view, std::size_t> shared;
  for (std::size_t value = 0; value < producers.size(); ++value) {
    if (graph.values[value].nested_uses > 0 && producers[value] != kNoNode) {
      shared.emplace(graph.values[value].name, producers[value]);
    }
  }
  if (shared.empty()) return edges;
  const std::size_t first = graph.nodes.size();
  for (std::size_t node = 0; node < first; ++node) {
    for (const Branch& branch : graph.nodes[node].branches) edges[node].push_back(first + branch.graph);
  }
  const Edges branches = branches_of(graphs);
  for (std::size_t other = 0; other < graphs.size(); ++other) {
    std::vector<std::size_t>& reads = edges.emplace_back();
    for (const std::size_t target : branches[other]) reads.push_back(first + target);
    std::vector<std::size_t> sources = producers_of(graphs[other]);
    for (const std::size_t input : graphs[other].inputs) sources[input] = 0;
    for (std::size_t value = 0; value < sources.size(); ++value) {
      const auto outer = sources[value] == kNoNode ? shared.find(graphs[other].values[value].name) : shared.end();
      if (outer != shared.end()) reads.push_back(outer->second);
    }
  }
  return edges;
}

void cut_graph(std::vector<Graph>& graphs, std::size_t index, const std::vector<Place>& places) {
  Graph& graph = graphs[index];
  std::vector<std::size_t> starts;
  std::vector<bool> is_needed(graph.values.size());
  graph.outputs.clear();
  for (const Place& place : places) {
    starts.push_back(place.node);
    for_each_value(graph.nodes[place.node].outputs, [&](std::size_t value) {
      if (is_needed[value] || place.value.value_or(value) != value) return;
      is_needed[value] = true;
      graph.outputs.push_back(value);
    });
  }
  const PostOrder upstream = post_order(dependencies_with_branches(graphs, index), starts);
  if (!upstream.cycle.empty()) {
    fail(Failure::Damaged, "graph '{:.200}' has a cycle: a branch reads what its own node leads to", graph.name);
  }
  std::vector<bool> keep(graph.nodes.size());
  for (const std::size_t node : upstream.order) {
    if (node < keep.size()) keep[node] = true;
  }
  keep_nodes(graph, keep);
  for (const Node& node : graph.nodes) for_each_value(node.inputs, [&](std::size_t value) { is_needed[value] = true; });
  std::erase_if(graph.inputs,
                [&](std::size_t value) { return !is_needed[value] && graph.values[value].nested_uses == 0; });
}

// The graphs that no branch names.
std::vector<std::size_t> entry_points(const std::vector<Graph>& graphs) {
  std::vector<bool> is_named(graphs.size());
  for (const auto& targets : branches_of(graphs)) {
    for (const std::size_t target : targets) is_named[target] = true;
  }
  std::vector<std::size_t> entries;
  for (std::size_t graph = 0; graph < graphs.size(); ++graph) {
    if (!is_named[graph]) entries.push_back(graph);
  }
  return entries;
}

void keep_reachable(std::vector<Graph>& graphs, const std::vector<std::size_t>& entries) {
  std::map<std::size_t, std::size_t> renumbered;
  for (const std::size_t graph : post_order(branches_of(graphs), entries).order) renumbered[graph] = 0;
  std::vector<Graph> kept;
  for (auto& [before, after] : renumbered) {
    after = kept.size();
    kept.push_back(std::move(graphs[before]));
  }
  for (Graph& graph : kept) {
    for (Node& node : graph.nodes) {
      for (Branch& branch : node.branches) branch.graph = renumbered.at(branch.graph);
    }
  }
  graphs = std::move(kept);
}

}  // namespace

void cut_graphs(std::vector<Graph>& graphs, const std::vector<std::string>& names, const Value& synonyms) {
  constexpr std::size_t kMaxCuts = 1024;
  if (names.empty()) return;
  if (names.size() > kMaxCuts) fail(Failure::OverLimit, "a request may have {} cuts, not {}", kMaxCuts, names.size());
  std::map<std::size_t, std::vector<Place>> by_graph;
  const auto places = index_names(graphs, synonyms);
  for (const std::string& name : names) {
    const auto place = places.find(name);
    if (place == places.end()) {
      fail(Failure::BadRequest, "cannot cut at '{:.200}': no node or result has that name; the graph lists them", name);
    }
    by_graph[place->second.graph].push_back(place->second);
  }
  std::vector<std::size_t> entries = entry_points(graphs);
  for (const auto& [graph, cuts] : by_graph) {
    cut_graph(graphs, graph, cuts);
    entries.push_back(graph);
  }
  keep_reachable(graphs, entries);
}

}  // namespace weighbridge
