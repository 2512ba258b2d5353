#pragma once

#include "decoders/graph.h"

namespace weighbridge::tosa {

// TOSA, unlike the frameworks that are converted to it, demands that the last window of a convolution or pool ends
// exactly at the end of the padded input. Where the stride leaves some over, this gives the node a problem, and as the
// detail "fix" the slice of the input and the padding that compute the same result.
void check_window(const Graph& graph, Node& node);

}  // namespace weighbridge::tosa
