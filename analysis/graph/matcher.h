#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "analysis/graph/pattern.h"
#include "analysis/graph/steps.h"
#include "decoders/graph.h"

namespace weighbridge {

// A character that a rule cannot spell reads as an underscore.
bool has_type(const Node& node, std::string_view type);

// The absorbed nodes of one match.
struct MatchTree {
  std::size_t node;
  std::map<std::size_t, MatchTree> feeding;  // By the value that each gives to `node`.
};

// Matches one rule in one graph. The caller may fuse each match before it asks for the next.
class Matcher {
 public:
  Matcher(const Graph& graph, const std::vector<LayerPattern>& pattern, const std::set<std::string>& custom_types,
          StepBudget& steps);

  std::optional<MatchTree> match(std::size_t root);

  // Rules do not see constants among a node's inputs.
  bool is_constant(std::size_t value) const { return is_constant_[value]; }

 private:
  using Choices = std::vector<std::size_t>;  // For each input, the layer pattern that took it.

  std::vector<std::size_t> visible_inputs(std::size_t node);
  bool can_absorb(std::size_t node, bool is_root);
  const std::optional<Choices>& match_layer(std::size_t layer, std::size_t node);
  std::optional<Choices> match_inputs(const std::vector<Instruction>& program, const std::vector<std::size_t>& inputs);
  MatchTree tree_of(std::size_t layer, std::size_t node);

  const Graph& graph_;
  const std::vector<LayerPattern>& pattern_;
  const std::set<std::string>& custom_types_;
  StepBudget& steps_;
  std::vector<std::size_t> producers_;
  std::vector<bool> is_constant_;    // By value.
  std::vector<std::uint64_t> uses_;  // By node: of all its outputs. Being an output of the graph counts as two.
  std::vector<bool> is_source_;      // By node: it stands for an input of the graph.
  std::map<std::pair<std::size_t, std::size_t>, std::optional<Choices>> known_;  // By layer and node, for one root.
};

}  // namespace weighbridge
