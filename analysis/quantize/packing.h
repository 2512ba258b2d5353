#pragma once

#include <functional>
#include <string>
#include <vector>

#include "analysis/job.h"
#include "analysis/quantize/scheme.h"
#include "decoders/tensor.h"

namespace weighbridge {

// Numbers that are worked out as they are read, once, so that their count does not matter.
struct PackedArray {
  std::string name;
  std::string dtype;  // For find_code_type.
  Shape shape;
  // Appends some more of them, perhaps none. False when those were the last.
  std::function<bool(std::vector<double>&)> read;
};

// The arrays borrow the tensor's values.
struct PackedTensor {
  std::vector<PackedArray> arrays;  // "codes" and, where the scheme has them, "scales" and "zero_points".
  Value::Map constants;             // What applies of "fix_point", "zero_point" and "codebook".
};

PackedTensor pack_tensor(Job& job, const Tensor& tensor, const Scheme& scheme);

// Gives the array as `type`, which must hold its numbers: a run of bytes at each call, and an empty one at the end.
std::function<std::string()> encoded(PackedArray array, const ElementType& type);

}  // namespace weighbridge
