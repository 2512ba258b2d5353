#pragma once

#include <cstddef>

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
  double signal = 0;  // The squares of a. Only with steps.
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

}  // namespace weighbridge
