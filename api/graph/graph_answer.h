#pragma once

#include <string>
#include <vector>

#include "analysis/graph/fuse.h"
#include "analysis/graph/summary.h"

namespace weighbridge {

// What a request for the graph found, to be written in one of three forms.
struct GraphAnswer {
  const Model& model;
  const std::vector<Graph>& graphs;  // The model's, or a copy that was cut and fused.
  std::vector<std::vector<NodeWeights>> weights;
  std::vector<RuleResult> rules;
  bool shows_trees = false;

  bool is_rewritten() const { return &graphs != &model.graphs; }
};

std::string graph_json(Job& job, const GraphAnswer& answer);
std::string graph_listing(const GraphAnswer& answer, std::size_t width);
std::string graph_dot(const GraphAnswer& answer);

std::string no_graph_note(const Model& model);
// "float32[1, ?, 3]", or as much of that as is known.
std::string type_text(const GraphValue& value);
// The type, and the activation that is chained to it.
std::string operator_text(const Node& node);
// "line 3, column 14: expected ..."
std::string error_text(const RuleResult& result);

}  // namespace weighbridge
