#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "decoders/model.h"

namespace weighbridge {

// By operator type, over all graphs.
std::map<std::string_view, std::uint64_t> count_operators(const std::vector<Graph>& graphs);

struct NodeWeights {
  std::vector<std::size_t> tensors;  // Indices in Model::tensors. Codes are replaced by the tensor derived from them.
  std::uint64_t parameters = 0;
};

// For each node of each graph. A weight belongs to the node that computes with it, not to those that only convert it
// on the way there.
std::vector<std::vector<NodeWeights>> weights_of(const std::vector<Graph>& graphs, const std::vector<Tensor>& tensors);

}  // namespace weighbridge
