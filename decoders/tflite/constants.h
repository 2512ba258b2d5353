#pragma once

#include "decoders/model.h"
#include "decoders/tflite/file.h"

namespace weighbridge::tflite {

// Appends the tensors of `subgraph` that have data to the model, and ties the values of `graph` to them.
void read_constants(File& file, const wire::SubGraph& subgraph, const wire::CompressedSubgraph* compressed,
                    Graph& graph, Model& model);

}  // namespace weighbridge::tflite
