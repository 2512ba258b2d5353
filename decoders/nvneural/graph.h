#pragma once

#include "decoders/nvneural/linker.h"

namespace weighbridge::nvneural {

// Adds the graph, in canonical order, with each of the model's tensors on the layer that owns it.
// Unless `inlines`, an instance stays one node.
void build_graph(const Document& main, const Linked& linked, bool inlines, Model& model);

}  // namespace weighbridge::nvneural
