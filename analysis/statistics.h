#pragma once

#include <span>
#include <vector>

#include "analysis/job.h"
#include "decoders/model.h"
#include "kernels/moments.h"

namespace weighbridge {

// Each weight once: packing seen through, shared storage, scales and zero points left out.
std::uint64_t parameter_count(const Model& model);

// On the calling thread.
Moments measure_range(const View& view, std::uint64_t first, std::uint64_t count);

// One result for each view; a null view gets the moments of nothing.
std::vector<Moments> measure_views(Job& job, std::span<const ViewPtr> views);

// Measures every tensor of a model, perhaps while its file is still arriving. The digits are the same either way.
class ModelMeasurement {
 public:
  explicit ModelMeasurement(const Model& model);

  // Measures what lies wholly inside `arrived`, the part of the file that can be read so far.
  void advance(Job& job, Bytes arrived);
  // Measures the rest; one result for each tensor.
  std::vector<Moments> finish(Job& job);

 private:
  const Model& model_;
  std::vector<Moments> moments_;
  std::vector<std::uint64_t> measured_;  // Leading values of each tensor that are done.
};

}  // namespace weighbridge
