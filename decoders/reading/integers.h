#pragma once

#include <cstdint>
#include <vector>

#include "decoders/tensor.h"

namespace weighbridge {

// The elements of an int32 or int64 tensor that says where other values lie: indices, groups, a shape.
// Throws Failure::Damaged for any other tensor, and for one that repeats what it stores.
std::vector<std::int64_t> read_integers(const Tensor& tensor);

}  // namespace weighbridge
