#pragma once

#include <vector>

#include "decoders/graph.h"
#include "decoders/tflite/file.h"

namespace weighbridge::tflite {

// Its values are the subgraph's tensors, in order. What is wrong with an operator is a problem on its node; what is
// wrong with the subgraph's own inputs and outputs goes to `graph_error`.
Graph read_graph(File& file, std::size_t index, std::string& graph_error);

// Each signature's key and graph, and the values that its inputs and outputs stand for.
Value::List read_signatures(File& file, const std::vector<Graph>& graphs);

}  // namespace weighbridge::tflite
