#pragma once

#include <span>
#include <vector>

#include "analysis/check/policy.h"
#include "analysis/job.h"
#include "decoders/model.h"
#include "kernels/moments.h"

namespace weighbridge {

struct CheckResult {
  bool passed;
  std::vector<Finding> findings;  // The worst first, then in the order of the tensors.
  std::size_t ignored;            // Findings that the policy's patterns hid.
};

// `statistics` are those of the model's tensors, and `file_bytes` the size of its files.
CheckResult check_model(Job& job, const Model& model, std::span<const Moments> statistics, std::uint64_t file_bytes,
                        const Policy& policy);

}  // namespace weighbridge
