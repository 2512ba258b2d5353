#pragma once

#include "decoders/model.h"
#include "decoders/tosa/blocks.h"
#include "decoders/tosa/file.h"

namespace weighbridge::tosa {

// Appends each block's tensors and shapes that have data to the model, and ties the values of the graphs to them.
void read_constants(File& file, const BlockGraphs& graphs, Model& model);

}  // namespace weighbridge::tosa
