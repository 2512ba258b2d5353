#pragma once

#include <cstddef>
#include <cstdint>

namespace weighbridge {

// Counting goes round this many tables, so that a run of equal values does not wait on one counter.
inline constexpr std::size_t kCountTables = 4;
// Zeros and non-finite values are counted in this many slots after the real ones, and ignored.
inline constexpr std::size_t kSpareSlots = 16;
inline constexpr std::size_t kMostIntervals = 256;

// Maps a value to its place t = (x - origin) * bins_per_unit, or the same of log2 |x|, and that to the slot
// floor((t + 1) * slots_per_bin): one bin's worth of slots is for values below the range, and one for those above.
struct SlotScale {
  double origin;
  double bins_per_unit;
  double doubt;  // Rounding may have put a place this close to a whole number in the wrong bin.
  std::int32_t bins;
  std::int32_t slots_per_bin;
  bool is_logarithmic;
};

// Sums of z^3 and z^4 over finite values, with z = (x - mean) / std.
struct ShapeSums {
  double cubes = 0;
  double fourths = 0;
  std::uint64_t negatives = 0;
};

// For T of float or double. Each takes at most kTileValues, and may write to a whole tile.
template <class T>
struct CountingKernels {
  // Returns how many positions it listed in `doubtful`.
  std::size_t (*find_slots)(const T* values, std::size_t count, const SlotScale& scale, std::int32_t* slots,
                            std::uint16_t* doubtful);
  // The mean comes as two terms that add up to it.
  void (*add_shape)(const T* values, std::size_t count, T mean, T mean_rest, T inverse_std, ShapeSums& sums);
  // Copies the values other than zero that lie in any [lows[k], highs[k]], and returns how many.
  std::size_t (*keep_within)(const T* values, std::size_t count, const T* lows, const T* highs, std::size_t intervals,
                             T* kept);
};

// Each increments tables[i % kCountTables * stride + codes[i]]. Counting leaves the memory idle, so meanwhile it
// fetches as many bytes as it reads from `ahead`, which need not be a valid address.
void count_codes(const std::int32_t* codes, std::size_t count, std::uint32_t* tables, std::size_t stride,
                 const void* ahead);
void count_stored_codes(const std::byte* codes, std::size_t code_bytes, std::size_t count, std::uint32_t* tables,
                        std::size_t stride);

}  // namespace weighbridge
