#pragma once

#include <vector>

#include "analysis/check/policy.h"
#include "analysis/job.h"
#include "decoders/model.h"
#include "kernels/moments.h"

namespace weighbridge {

// What the rules that look at one tensor find in it, at their default severities.
std::vector<Finding> check_tensor(Job& job, const Model& model, std::size_t index, const Moments& moments,
                                  const Policy& policy);

}  // namespace weighbridge
