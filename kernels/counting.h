#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/element_type.h"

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

// z = (x - mean - mean_rest) * inverse_std. The mean comes as two terms, since one float32 may not hold enough of it.
struct Centre {
  double mean;
  double mean_rest;
  double inverse_std;
};

// What count_slots says of one tile.
struct TileSlots {
  alignas(64) std::int32_t slots[kTileValues];
  std::uint16_t doubtful[kTileValues];  // Positions.
  std::size_t doubts;
  ShapeSums shape;
};

// For T of float or double. Each takes at most kTileValues.
template <class T>
struct CountingKernels {
  // Finds each value's slot and, unless `tables` is null, counts it there as count_stored_codes does.
  void (*count_slots)(const T* values, std::size_t count, const SlotScale& scale, const Centre& centre,
                      std::uint32_t* tables, std::size_t stride, TileSlots& out);
  // Copies the values other than zero that lie in any [lows[k], highs[k]], and returns how many.
  std::size_t (*keep_within)(const T* values, std::size_t count, const T* lows, const T* highs, std::size_t intervals,
                             T* kept);
};

// Increments tables[i % kCountTables * stride + codes[i]], for codes of one or two bytes.
void count_stored_codes(const std::byte* codes, std::size_t code_bytes, std::size_t count, std::uint32_t* tables,
                        std::size_t stride);

}  // namespace weighbridge
