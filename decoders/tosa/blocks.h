#pragma once

#include <vector>

#include "decoders/model.h"
#include "decoders/tosa/file.h"
#include "decoders/tosa/scope.h"

namespace weighbridge::tosa {

// Both point into Model::graphs.
struct BlockGraphs {
  std::vector<Graph*> of_block;  // In the order of File::blocks.
  std::vector<Capture> captures;
};

// Makes a graph of each block; the entry point comes first, and the others keep their order. What is wrong with an
// operator is a problem on its node; what is wrong with a block's own inputs and outputs is the model's graph_error.
BlockGraphs read_blocks(File& file, Model& model);

}  // namespace weighbridge::tosa
