#pragma once

#include <optional>
#include <span>
#include <vector>

#include "analysis/quantize/scheme.h"
#include "analysis/quantize/sweep.h"
#include "decoders/tensor.h"

namespace weighbridge {

// What a scheme does to a tensor, or to several.
struct Outcome {
  Comparison error;
  Losses losses;
  std::uint64_t bytes = 0;
  int fix_point = 0;  // Of one tensor under a fix-point scheme.

  void merge(const Outcome& other);
};

// result[s][t] is what schemes[s] does to tensors[t], which must have values. A result depends neither on the other
// schemes nor on the thread count.
std::vector<std::vector<Outcome>> measure_schemes(Job& job, std::span<const Tensor* const> tensors,
                                                  std::span<const Scheme> schemes);

}  // namespace weighbridge
