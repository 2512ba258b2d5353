#pragma once

#include <vector>

#include "analysis/job.h"
#include "analysis/slice.h"
#include "kernels/moments.h"

namespace weighbridge {

// The moments of each index of `axis`, over all other axes.
std::vector<Moments> measure_channels(Job& job, const Array& array, std::size_t axis);

}  // namespace weighbridge
