// Pairs weights that have the same place in graphs of the same structure, if most of them then agree in content.
#include <boost/container_hash/hash.hpp>

#include "analysis/diff/pairing.h"
#include "analysis/diff/transforms.h"
#include "decoders/roles.h"

namespace weighbridge::diff {
namespace {

// A weight that was trained further still correlates this well with what it was.
constexpr double kConfirmingDistance = 0.5;

std::size_t mixed(std::size_t seed, std::size_t value) {
  boost::hash_combine(seed, value);
  return seed;
}

// Quantizers add such operators without changing what the graph computes.
bool is_transparent(const Node& node) {
  return node.passes_through || node.category == Category::Quantization || node.category == Category::Constant;
}

std::size_t port_number(const Node& node, std::size_t port) {
  const bool commutes = node.type == "Add" || node.type == "ADD" || node.type == "Mul" || node.type == "MUL";
  return commutes ? 0 : port;
}

// Calls visit(value, a hash of where the node has it) for each value of the ports.
template <class Visit>
void for_each_value(const Node& node, const std::vector<Port>& ports, const Visit& visit) {
  for (std::size_t port = 0; port < (is_transparent(node) ? std::min<std::size_t>(1, ports.size()) : ports.size());
       ++port) {
    for (std::size_t i = 0; i < ports[port].values.size(); ++i) {
      visit(ports[port].values[i], mixed(port_number(node, port), i));
    }
  }
}

// Gives each node a hash of all that lies on its `from` side. Sums make the order of branches irrelevant.
template <class Iterator>
void add_surroundings(const Graph& graph, Iterator begin, Iterator end, std::vector<Port> Node::*from,
                      std::vector<Port> Node::*to, std::vector<std::size_t>& places) {
  std::vector<std::size_t> carried(graph.values.size());
  for (Iterator node = begin; node != end; ++node) {
    const bool passes = is_transparent(*node);
    std::size_t hash = passes ? 0 : std::hash<std::string>{}(node->type);
    for_each_value(*node, (*node).*from, [&](std::size_t value, std::size_t where) {
      if (carried[value] != 0) hash += passes ? carried[value] : mixed(where, carried[value]);
    });
    for_each_value(*node, (*node).*to,
                   [&](std::size_t value, std::size_t where) { carried[value] += passes ? hash : mixed(hash, where); });
    std::size_t& place = places[static_cast<std::size_t>(&*node - graph.nodes.data())];
    place = mixed(place, hash);
  }
}

// For each node of each graph.
std::vector<std::vector<std::size_t>> places_of(const Model& model) {
  std::vector<std::vector<std::size_t>> all;
  for (const Graph& graph : model.graphs) {
    std::vector<std::size_t>& places = all.emplace_back(graph.nodes.size());
    add_surroundings(graph, graph.nodes.begin(), graph.nodes.end(), &Node::inputs, &Node::outputs, places);
    add_surroundings(graph, graph.nodes.rbegin(), graph.nodes.rend(), &Node::outputs, &Node::inputs, places);
  }
  return all;
}

}  // namespace

void pair_by_position(Job& job, Pairing& pairing) {
  if (pairing.a.model().graphs.empty() || pairing.b.model().graphs.empty() || !pairing.has_free_on_both_sides()) return;
  const auto in_a = places_of(pairing.a.model());
  const auto in_b = places_of(pairing.b.model());
  const auto proposals = pairing.with_equal_keys(MatchedBy::Graph, [&](Which side, const Tensor& tensor) {
    if (!is_trained(pairing.side(side).model(), tensor) || !tensor.values || tensor.count == 0 ||
        tensor.used_by.empty())
      return std::string();
    const Use& use = tensor.used_by.back();
    const Node& node = pairing.side(side).model().graphs[use.graph].nodes[use.node];
    const std::size_t place = (side == Which::A ? in_a : in_b)[use.graph][use.node];
    return fmt::format("{} {} {}", place, port_number(node, use.port), tensor.count);
  });
  std::size_t telling = 0;
  std::size_t confirmed = 0;
  for (const auto& proposal : proposals) {
    job.stop_if_cancelled();
    const LayoutFit fit = best_layout(pairing.a.operand(proposal.a), pairing.b.operand(proposal.b));
    telling += fit.is_telling ? 1 : 0;
    confirmed += fit.is_telling && fit.distance < kConfirmingDistance ? 1 : 0;
  }
  // Two models of one architecture may have nothing else in common.
  const bool is_confirmed = telling > 0 ? 2 * confirmed > telling : !pairing.pairs.empty();
  if (!is_confirmed) return;
  for (const auto& proposal : proposals) pairing.add(proposal);
}

}  // namespace weighbridge::diff
