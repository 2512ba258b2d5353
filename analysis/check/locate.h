#pragma once

#include <optional>
#include <vector>

#include "analysis/job.h"
#include "decoders/view.h"

namespace weighbridge {

// The values of one kind in a view.
struct Located {
  std::uint64_t count = 0;
  std::uint64_t first = 0;  // Row-major offsets.
  std::uint64_t largest = 0;
  double largest_value = 0;  // By magnitude.
};

Located locate_nan(Job& job, const View& view);
// Those from `lowest` to `highest` in magnitude; either may be infinite.
Located locate_magnitudes(Job& job, const View& view, double lowest, double highest);
Located locate_negatives(Job& job, const View& view);

struct ByteRun {
  std::uint64_t offset;
  std::uint64_t length;
};

// The runs of at least `shortest` zero bytes. It looks at little more than one byte in every `shortest`.
std::vector<ByteRun> find_zero_runs(Bytes bytes, std::uint64_t shortest);

}  // namespace weighbridge
