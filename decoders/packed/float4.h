#pragma once

#include "decoders/packed/checkpoint.h"

namespace weighbridge::packed {

// Pairs of e2m1 values in bytes, low nibble first, with one of `scales` for each 16 or 32 values of a row.
// `factor` may be null, or hold one number or one for each index of the first axis.
RealWeight unpack_float4(const Tensor& codes, const Tensor& scales, const ViewPtr& factor);

}  // namespace weighbridge::packed
