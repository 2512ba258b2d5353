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
  // For the values of these ranks among those counted. Not for bins by magnitude.
  std::vector<Search> searches_for(std::span<const std::uint64_t> ranks) const;

 private:
  template <class T>
  void find_slots(std::span<const T> values, Counters* counters, TileSlots& found) const;
  template <class T>
  void count(Job& job);
  std::int32_t slot_with(std::uint64_t rank) const;
  template <class T>
  std::vector<Search> settled_searches(std::span<const std::uint64_t> ranks) const;
  template <class T>
  std::vector<std::uint64_t> last_keys_up_to(std::span<const std::int32_t> slots) const;

  const View& view_;
  const Moments& moments_;
  const Bins& bins_;
  bool in_float32_;
  SlotScale scale_;
  Centre centre_;
  std::vector<std::uint64_t> starts_;  // For each slot, and one more: how many values lie in those before.
  ShapeSums shape_;
};

}  // namespace weighbridge
