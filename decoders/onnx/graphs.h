#pragma once

#include <vector>

#include "decoders/format.h"

namespace weighbridge::onnx {

struct GraphMessages {
  Bytes main;
  std::vector<Bytes> training;
  std::vector<Bytes> functions;
  std::int64_t opset = INT64_MAX;  // Of the standard domain.
};

// Lists the stored tensors of every graph, and builds the graphs as far as they go. The first fault in them becomes
// the model's graph_error; only a damaged tensor throws.
void read_graphs(const GraphMessages& messages, const DecodeContext& context, Model& model);

}  // namespace weighbridge::onnx
