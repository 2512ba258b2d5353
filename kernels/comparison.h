#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/moments.h"

namespace weighbridge {

// What one SIMD pass finds of originals `a` and their counterparts `b`.
struct ErrorSums {
  double a_squares;
  double b_squares;
  double products;
  double error_squares;
  double max_error;
  std::uint32_t changed;

  // For sums taken in float32 (simd/error_sums.h). False when a value was not finite or the squares left float32's
  // range: compare() those values instead.
  bool is_sound() const;
  void add(const ErrorSums& other);
};

// How far values `b` lie from their originals `a`. The sums cover the positions that are finite on both sides.
struct Comparison {
  Exact a_squares = 0;
  Exact b_squares = 0;
  Exact products = 0;
  Exact error_squares = 0;
  Exact max_error = 0;
  std::uint64_t finite = 0;
  std::uint64_t changed = 0;            // Of the finite positions.
  std::uint64_t nonfinite_changed = 0;  // NaN equals NaN, and an infinity itself.

  // Of `count` finite positions.
  void add(const ErrorSums& sums, std::uint64_t count);
  void merge(const Comparison& other);

  bool identical() const { return changed + nonfinite_changed == 0; }
  double rmse() const;
  // Infinite without any error.
  double sqnr_db() const;
  // 1 without any error; 0 when just one side is all zero.
  double cosine() const;
};

// Right for any values, and any count.
Comparison compare(const float* a, const float* b, std::size_t count);
Comparison compare(const double* a, const double* b, std::size_t count);
// One value at a time, for what float64 cannot hold: 64-bit integers.
Comparison compare(const Exact* a, const Exact* b, std::size_t count);

// The careful pass works in float64 and leaves out what is not finite.
struct CarefulErrorSums {
  ErrorSums sums;
  double largest_a;
  double largest_b;
  std::uint32_t finite;
  std::uint32_t nonfinite_changed;
};

// Each takes at most kMaxSummedValues.
struct ComparisonKernels {
  void (*sum_quickly)(const float* a, const float* b, std::size_t count, ErrorSums& out);
  void (*sum_floats)(const float* a, const float* b, std::size_t count, CarefulErrorSums& out);
  void (*sum_doubles)(const double* a, const double* b, std::size_t count, CarefulErrorSums& out);
};

}  // namespace weighbridge
