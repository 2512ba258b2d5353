#pragma once

#include <vector>

#include "kernels/counting.h"

namespace weighbridge {

// A histogram's edges, computed as NumPy's linspace and geomspace do. A bin holds its lower edge; the last holds both.
class Bins {
 public:
  Bins(double min, double max, std::size_t count, bool by_magnitude);

  std::size_t count() const { return count_; }
  double edge(std::size_t index) const;
  // -1 below the range and count() above it. `near` is a guess.
  std::int32_t bin_of(double value, std::int32_t near) const;
  // For arithmetic with this relative rounding error.
  SlotScale slot_scale(std::int32_t slots_per_bin, double epsilon) const;

 private:
  double min_;
  double max_;
  std::size_t count_;
  double step_;
  bool by_magnitude_;
  std::vector<double> magnitude_edges_;
};

}  // namespace weighbridge
