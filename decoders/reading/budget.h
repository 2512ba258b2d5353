#pragma once

#include "decoders/limits.h"
#include "decoders/model.h"

namespace weighbridge {

// Both throw Failure::OverLimit.
void check_tensor_count(std::uint64_t tensors, const Limits& limits);
// Refuses a model that describes far more values than it stores.
void check_implied_values(const Model& model, const Limits& limits);

}  // namespace weighbridge
