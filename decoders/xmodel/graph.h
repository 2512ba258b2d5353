#pragma once

#include "decoders/model.h"
#include "decoders/xmodel/messages.h"

namespace weighbridge::xmodel {

// Adds the graph, the subgraph tree and the definitions of the ops in use. Throws when the graph is broken.
void read_graph(const File& file, Model& model);

}  // namespace weighbridge::xmodel
