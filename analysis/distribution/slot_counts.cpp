#include "analysis/distribution/slot_counts.h"

#include <cmath>
#include <numeric>

#include "analysis/reader.h"
#include "analysis/task_graph.h"
#include "kernels/dispatch.h"

namespace weighbridge {
namespace {

constexpr std::uint64_t kMostSlots = 8192;    // Those that a bell curve fills stay in the first-level cache.
constexpr std::uint64_t kValuesPerSlot = 16;  // Fewer do not repay the clearing of a slot.
constexpr std::uint64_t kFewValues = 1024;    // Quicker to collect than to find a slot's bounds.
constexpr double kTolerableDoubt = 0.005;

void add_shape(ShapeSums& sums, const ShapeSums& more) {
  sums.cubes += more.cubes;
  sums.fourths += more.fourths;
  sums.negatives += more.negatives;
}

bool is_moderate(double magnitude) { return magnitude > 0x1p-60 && magnitude < 0x1p60; }

}  // namespace

SlotCounts::SlotCounts(Job& job, const View& view, const Moments& moments, const Bins& bins, bool by_magnitude)
    : view_(view), moments_(moments), bins_(bins) {
  const std::uint64_t slots = by_magnitude ? 0 : std::min(kMostSlots, view.count / kValuesPerSlot);
  const auto slots_per_bin =
      static_cast<std::int32_t>(std::bit_floor(std::max<std::uint64_t>(1, slots / bins.count())));
  scale_ = bins.slot_scale(slots_per_bin, 0x1p-23);
  in_float32_ = view.lane == Lane::Float32 && scale_.doubt < kTolerableDoubt && is_moderate(scale_.bins_per_unit) &&
                is_moderate(moments.std()) && is_moderate(moments.largest_magnitude());
  if (!in_float32_) scale_ = bins.slot_scale(slots_per_bin, 0x1p-52);
  counts_.resize((bins.count() + 2) * slots_per_bin);
  in_float32_ ? count<float>(job) : count<double>(job);
}

template <class T>
void SlotCounts::find_slots(std::span<const T> values, Counters* counters, TileSlots& found) const {
  kernels<CountingKernels<T>>().count_slots(values.data(), values.size(), scale_, centre_,
                                            counters != nullptr ? counters->tables() : nullptr,
                                            counters != nullptr ? counters->stride() : 0, found);
  for (const std::uint16_t at : std::span(found.doubtful, found.doubts)) {
    const std::int32_t guess = found.slots[at];
    const std::int32_t first = (bins_.bin_of(values[at], guess / scale_.slots_per_bin - 1) + 1) * scale_.slots_per_bin;
    found.slots[at] = std::clamp(guess, first, first + scale_.slots_per_bin - 1);
    if (counters != nullptr) counters->move(guess, found.slots[at]);
  }
}

template <class T>
void SlotCounts::count(Job& job) {
  const auto mean = static_cast<T>(moments_.mean());
  centre_ = {mean, static_cast<double>(moments_.pivot - mean + moments_.offset),
             moments_.std() > 0 ? 1 / moments_.std() : 0};
  const Extent extent{view_.count};
  reduce_pieces(
      job, std::span(&extent, 1),
      [&](const Piece& piece) {
        Counters counters(counts_.size());
        ShapeSums shape;
        TileSlots found;
        for_each_tile<T>(view_, piece.first, piece.count, [&](std::span<const T> tile, std::uint64_t) {
          find_slots(tile, &counters, found);
          add_shape(shape, found.shape);
        });
        return std::pair(counters.totals(), shape);
      },
      [&](const Piece&, const auto& found) {
        add_counts(counts_, found.first);
        add_shape(shape_, found.second);
      });
}

std::vector<std::uint64_t> SlotCounts::by_bin() const {
  std::vector<std::uint64_t> bins(bins_.count() + 2);
  for (std::size_t bin = 0; bin < bins.size(); ++bin) {
    const auto slots = std::span(counts_).subspan(bin * scale_.slots_per_bin, scale_.slots_per_bin);
    bins[bin] = std::accumulate(slots.begin(), slots.end(), std::uint64_t{0});
  }
  return bins;
}

// Zero has no slot, so it takes that of the next value up.
std::int32_t SlotCounts::slot_of(Exact value) const {
  TileSlots found;
  const auto find = [&]<class T>(T rounded) {
    const T nonzero = rounded != 0 ? rounded : std::numeric_limits<T>::denorm_min();
    find_slots(std::span(&nonzero, 1), nullptr, found);
  };
  in_float32_ ? find(static_cast<float>(value)) : find(static_cast<double>(value));
  return found.slots[0];
}

Search SlotCounts::search_for(std::uint64_t rank) const {
  const std::uint64_t lowest = order_key(view_, moments_.min);
  const std::uint64_t highest = order_key(view_, moments_.max);
  if (view_.count <= kFewValues) return {lowest, highest, view_.count, rank};
  std::int32_t slot = 0;
  for (; slot + 1 < std::ssize(counts_) && rank >= counts_[slot]; ++slot) rank -= counts_[slot];
  // Slots rise with the values, so bisection finds the last key that lies in `last_slot` or before.
  const auto last_key_up_to = [&](std::int32_t last_slot, std::uint64_t low) {
    for (std::uint64_t high = highest; low < high;) {
      const std::uint64_t middle = high - (high - low) / 2;
      slot_of(keyed_value(view_, middle)) <= last_slot ? low = middle : high = middle - 1;
    }
    return low;
  };
  const std::uint64_t low = slot_of(moments_.min) >= slot ? lowest : last_key_up_to(slot - 1, lowest) + 1;
  return {low, last_key_up_to(slot, low), counts_[slot], rank};
}

}  // namespace weighbridge
