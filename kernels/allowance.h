#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/comparison.h"

namespace weighbridge {

// The squared error that rounding may leave in a value x is relative * x^2 + floor.
struct SquaredAllowance {
  double relative;
  double floor;
  double relative_in_columns;  // More, for the columns alone. Only with steps.
};

// Squared errors, and how much of them is allowed.
struct AllowanceSums {
  double error = 0;
  double allowed = 0;
  double signal = 0;        // The squares of a. Only with steps.
  bool has_excess = false;  // Whether any one value's error is more than it is allowed.
};

// Errors in units of a quantizer's step, over the values whose step is not zero.
struct StepSums {
  double squares = 0;
  double largest = 0;
};

// For T of float or double. The float kernels are the quick ones: a value that is not finite spoils their sums, while
// the double kernels leave it out.
template <class T>
struct AllowanceKernels {
  // Adds (allowed_steps * steps[i])^2 to allowed[i].
  void (*add_steps)(const T* a, const T* b, const T* steps, std::size_t count, double allowed_steps, T* allowed,
                    StepSums& sums);
  // Sums up part of a row, and adds each value's squared error beyond its allowance to `columns`.
  // `allowed` may be null.
  void (*add_run)(const T* a, const T* b, const T* allowed, std::size_t count, SquaredAllowance allowance, T* columns,
                  AllowanceSums& sums);
  // The first position that is finite on both sides and differs by at least `error`; `count` when there is none.
  std::size_t (*find_error)(const T* a, const T* b, std::size_t count, T error);
};

enum class StoredFloat : std::uint8_t { Float32, Float16, Bfloat16 };
inline constexpr std::size_t kStoredFloats = 3;

// The quick comparison and add_run in one pass over values as they are stored, which keeps up with memory.
struct FusedComparisonKernels {
  // By the types of a and b. Each takes at most kTileValues, and adds to `sums`.
  void (*add_run[kStoredFloats][kStoredFloats])(const std::byte* a, const std::byte* b, std::size_t count,
                                                SquaredAllowance allowance, float* columns, ErrorSums& sums);
};

}  // namespace weighbridge
