#pragma once

#include <span>
#include <vector>

#include "analysis/check/policy.h"
#include "analysis/check/purpose.h"
#include "analysis/job.h"
#include "decoders/model.h"
#include "kernels/moments.h"

namespace weighbridge {

// What the rules that look at one tensor find in it, at their default severities. `statistics` are of all tensors.
std::vector<Finding> check_tensor(Job& job, const Model& model, std::size_t index, Purpose purpose,
                                  std::span<const Moments> statistics, const Policy& policy);

}  // namespace weighbridge
