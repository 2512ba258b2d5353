#pragma once

#include "decoders/limits.h"
#include "decoders/model.h"

namespace weighbridge {

// The bytes behind the tensors, each counted once, in whichever file or inflated member they lie.
std::uint64_t distinct_bytes(const Model& model);

// Both throw Failure::OverLimit.
void check_tensor_count(std::uint64_t tensors, const Limits& limits);
// Refuses a model that describes far more values than it stores.
void check_implied_values(const Model& model, const Limits& limits);

}  // namespace weighbridge
