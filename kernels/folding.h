#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

namespace weighbridge {

// A float's bits with the sign moved to the bottom: as integers these order by magnitude, then infinity, then NaN.
template <class T>
using MagnitudeKey = std::conditional_t<std::is_same_v<T, float>, std::uint32_t, std::uint64_t>;

// Folding many values into few, position by position, for T of float or double.
template <class T>
struct FoldKernels {
  // keys[i] = max(keys[i], key of values[i])
  void (*keep_largest)(const T* values, std::size_t count, MagnitudeKey<T>* keys);
  // sums[i] += weight * values[i]
  void (*add_up)(const T* values, std::size_t count, double weight, double* sums);
};

// Running statistics of up to kColumns columns of a matrix. `sum` and `squares` are of value - pivot.
struct ColumnSums {
  static constexpr std::size_t kColumns = 512;
  static constexpr std::size_t kRowStride = kColumns + 16;  // Keeps a column out of one cache set.
  static constexpr std::size_t kRows = 16;                  // Added at a time.

  alignas(64) double sum[kColumns];
  alignas(64) double squares[kColumns];
  alignas(64) float pivot[kColumns];
  alignas(64) float min[kColumns];
  alignas(64) float max[kColumns];
  alignas(64) std::int32_t zeros[kColumns];
};

struct ColumnKernels {
  // Adds kRows rows, which lie kRowStride apart and are readable to their ends. Like the quick sums of moments.h, this
  // is accurate only for finite values well inside float32's range. Meanwhile it fetches `ahead` into the cache.
  void (*add_rows)(const float* rows, std::size_t columns, bool is_first, ColumnSums& sums,
                   std::span<const std::byte> ahead);
};

}  // namespace weighbridge
