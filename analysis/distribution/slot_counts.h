#pragma once

#include <span>
#include <vector>

#include "analysis/distribution/bins.h"
#include "analysis/distribution/counters.h"
#include "analysis/distribution/selection.h"

namespace weighbridge {

// One pass that counts the finite values other than zero into bins, each cut into slots. The bins give the
// histogram, and the slots say closely where each quantile lies.
class SlotCounts {
 public:
  SlotCounts(Job& job, const View& view, const Moments& moments, const Bins& bins, bool by_magnitude);

  const ShapeSums& shape() const { return shape_; }
  // From bin -1, below the range, to bin count(), above it.
  std::vector<std::uint64_t> by_bin() const;
  // For the value of this rank among those counted. Not for bins by magnitude.
  Search search_for(std::uint64_t rank) const;

 private:
  template <class T>
  void find_slots(std::span<const T> values, Counters* counters, TileSlots& found) const;
  template <class T>
  void count(Job& job);
  std::int32_t slot_of(Exact value) const;

  const View& view_;
  const Moments& moments_;
  const Bins& bins_;
  bool in_float32_;
  SlotScale scale_;
  Centre centre_;
  std::vector<std::uint64_t> counts_;
  ShapeSums shape_;
};

}  // namespace weighbridge
