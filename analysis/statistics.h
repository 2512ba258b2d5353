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

// The same for each run that the range touches, when the view is cut into runs of `run` values.
std::vector<Moments> measure_runs(const View& view, std::uint64_t run, std::uint64_t first, std::uint64_t count);

// One result for each view; a null view gets the moments of nothing.
std::vector<Moments> measure_views(Job& job, std::span<const ViewPtr> views);

}  // namespace weighbridge
