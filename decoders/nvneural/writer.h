#pragma once

#include <string>

#include "decoders/graph.h"

namespace weighbridge::nvneural {

struct Document;

// The graph of an NvNeural model as it now stands, in the style of NVIDIA's editor.
std::string write_model(const Graph& graph, const Value::Map& graph_details);

// The Template elements of a file, for graph_details.
std::string write_templates(const Document& document);

}  // namespace weighbridge::nvneural
