#pragma once

#include <optional>
#include <vector>

#include "analysis/job.h"
#include "decoders/view.h"
#include "kernels/moments.h"

namespace weighbridge {

inline constexpr std::size_t kMostBins = 1 << 16;

struct DistributionSpec {
  std::size_t bins = 256;
  std::optional<double> min;  // Of the histogram; by default that of the values.
  std::optional<double> max;
  bool by_magnitude = false;  // Bins of |x| whose edges rise by a constant factor. Zeros lie in none.
  std::vector<double> quantiles = {0.001, 0.01, 0.25, 0.5, 0.75, 0.99, 0.999};

  bool operator==(const DistributionSpec&) const = default;
};

// How a quantized tensor uses its codes.
struct CodeUse {
  std::uint64_t used;
  double lowest;
  double highest;
  double share_at_limits;
  double entropy_bits;
  Exact scale_min;  // Infinite where there is no finite scale.
  Exact scale_max;
};

// Of the finite values.
struct Distribution {
  struct Numbers {
    double min;  // The histogram's outer edges.
    double max;
    std::uint64_t below;  // Values outside them.
    std::uint64_t above;
    double skewness;  // NaN when all values are equal.
    double kurtosis;
    std::optional<CodeUse> codes;
  };
  Numbers numbers;
  std::vector<std::uint64_t> counts;
  std::vector<Exact> quantiles;  // None when no value is finite.
};

// `moments` are those of `values`. Throws Failure::BadRequest for a range that is empty.
Distribution distribution_of(Job& job, const ViewPtr& values, const Moments& moments, const DistributionSpec& spec);

}  // namespace weighbridge
