#pragma once

#include <vector>

#include "decoders/tensor.h"

namespace weighbridge::pytorch {

// Gives the role of an alias to each tensor that is a slice of another, so that their values count once.
void mark_partial_views(std::vector<Tensor>& tensors);

}  // namespace weighbridge::pytorch
