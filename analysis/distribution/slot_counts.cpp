#include "analysis/distribution/slot_counts.h"

#include <cmath>
#include <numeric>

#include "analysis/reader.h"
#include "analysis/task_graph.h"
#include "kernels/dispatch.h"

namespace weighbridge {
namespace {

constexpr std::uint64_t kMostSlots = 16384;   // Those that a bell curve fills stay in the first-level cache.
constexpr std::uint64_t kValuesPerSlot = 16;  // Fewer do not repay the clearing of a slot.
constexpr std::uint64_t kValuesPerLook = 16 * kTileValues;  // For slots that repeat.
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
  starts_.resize((bins.count() + 2) * slots_per_bin + 1);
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
        Counters counters(starts_.size() - 1);
        ShapeSums shape;
        TileSlots found;
        for_each_tile<T>(view_, piece.first, piece.count, [&](std::span<const T> tile, std::uint64_t position) {
          find_slots(tile, &counters, found);
          if (piece.count > kTileValues && position % kValuesPerLook == 0) {
            counters.expect_repeats(has_repeats<std::int32_t>(found.slots, tile.size()));
          }
          add_shape(shape, found.shape);
        });
        return std::pair(std::move(counters).totals(), shape);
      },
      [&](const Piece&, const auto& found) {
        for (std::size_t slot = 0; slot < found.first.size(); ++slot) starts_[slot + 1] += found.first[slot];
        add_shape(shape_, found.second);
      });
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
}

std::vector<std::uint64_t> SlotCounts::by_bin() const {
  std::vector<std::uint64_t> bins(bins_.count() + 2);
  for (std::size_t bin = 0; bin < bins.size(); ++bin) {
    bins[bin] = starts_[(bin + 1) * scale_.slots_per_bin] - starts_[bin * scale_.slots_per_bin];
  }
  return bins;
}

std::int32_t SlotCounts::slot_with(std::uint64_t rank) const {
  if (rank >= starts_.back()) values_changed();
  return static_cast<std::int32_t>(std::upper_bound(starts_.begin(), starts_.end(), rank) - starts_.begin() - 1);
}

// One tile is put in order of its slots, which leaves only a few values to choose among.
template <class T>
std::vector<Search> SlotCounts::settled_searches(std::span<const std::uint64_t> ranks) const {
  T values[kTileValues];
  TileSlots found;
  read_values(view_, 0, view_.count, values);
  find_slots<T>({values, view_.count}, nullptr, found);
  std::vector<std::uint64_t> next = starts_;
  T ordered[kTileValues];
  for (std::size_t i = 0; i < view_.count; ++i) {
    const auto slot = static_cast<std::size_t>(found.slots[i]);
    if (slot + 1 < next.size() && next[slot] < starts_.back()) ordered[next[slot]++] = values[i];
  }
  std::vector<Search> searches;
  searches.reserve(ranks.size());
  for (const std::uint64_t rank : ranks) {
    const std::int32_t slot = slot_with(rank);
    if (next[slot] != starts_[slot + 1]) values_changed();
    std::nth_element(ordered + starts_[slot], ordered + rank, ordered + starts_[slot + 1]);
    const std::uint64_t key = order_key(view_, ordered[rank]);
    searches.push_back({key, key});
  }
  return searches;
}

// Slots rise with the values, so bisection finds the last key that lies in each of `slots` or before.
template <class T>
std::vector<std::uint64_t> SlotCounts::last_keys_up_to(std::span<const std::int32_t> slots) const {
  std::vector<std::uint64_t> low(slots.size(), order_key(view_, moments_.min));
  std::vector<std::uint64_t> high(slots.size(), order_key(view_, moments_.max));
  const auto middle = [&](std::size_t i) { return high[i] - (high[i] - low[i]) / 2; };
  std::vector<T> values(slots.size());
  TileSlots found;
  while (low != high) {
    for (std::size_t i = 0; i < slots.size(); ++i) {
      // Zero has no slot, so it takes that of the next value up.
      const auto value = static_cast<T>(keyed_value(view_, middle(i)));
      values[i] = value != 0 ? value : std::numeric_limits<T>::denorm_min();
    }
    find_slots<T>(values, nullptr, found);
    for (std::size_t i = 0; i < slots.size(); ++i) {
      if (low[i] < high[i]) found.slots[i] <= slots[i] ? low[i] = middle(i) : high[i] = middle(i) - 1;
    }
  }
  return low;
}

std::vector<Search> SlotCounts::searches_for(std::span<const std::uint64_t> ranks) const {
  if (view_.count <= kTileValues && view_.lane <= Lane::Float64) {
    return in_float32_ ? settled_searches<float>(ranks) : settled_searches<double>(ranks);
  }
  std::vector<std::int32_t> slots;  // For each rank: the slot before its own, and its own.
  for (const std::uint64_t rank : ranks) slots.insert(slots.end(), {slot_with(rank) - 1, slot_with(rank)});
  const std::vector<std::uint64_t> ends = in_float32_ ? last_keys_up_to<float>(slots) : last_keys_up_to<double>(slots);
  std::vector<Search> searches;
  for (std::size_t i = 0; i < ranks.size(); ++i) {
    const std::uint64_t before = starts_[slots[2 * i + 1]];
    searches.push_back({before == 0 ? order_key(view_, moments_.min) : ends[2 * i] + 1, ends[2 * i + 1],
                        starts_[slots[2 * i + 1] + 1] - before, ranks[i] - before});
  }
  return searches;
}

}  // namespace weighbridge
