#pragma once

#include <string>
#include <vector>

#include "decoders/graph.h"

namespace weighbridge {

// Makes the named nodes the outputs of their graph, and drops all that they do not need: nodes, inputs, and graphs
// that only dropped nodes named. A name may also be a value's, or a key of `synonyms`. The first graph that has a
// name is meant. Throws Failure::BadRequest for a name that none has.
void cut_graphs(std::vector<Graph>& graphs, const std::vector<std::string>& names, const Value& synonyms);

}  // namespace weighbridge
