#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

#include "kernels/element_type.h"

namespace weighbridge {

// Holds every int64, uint64 and double exactly, and the square of any double.
using Exact = long double;
static_assert(std::numeric_limits<Exact>::digits >= 64);

// The statistics of some values. All but `nan` and `inf` cover the finite ones.
struct Moments {
  Exact min = std::numeric_limits<Exact>::infinity();
  Exact max = -std::numeric_limits<Exact>::infinity();
  // The mean is pivot + offset, kept apart so that a mean far larger than the spread costs no digits.
  Exact pivot = 0;
  Exact offset = 0;
  Exact squared_deviations = 0;
  std::uint64_t finite = 0;
  std::uint64_t zeros = 0;
  std::uint64_t nan = 0;
  std::uint64_t inf = 0;

  // `count` copies of one value.
  static Moments of_repeated(Exact value, std::uint64_t count);

  static Moments of_sums(const Sums& sums, std::uint64_t count);

  void merge(const Moments& other);
  std::uint64_t count() const { return finite + nan + inf; }
  // These need finite > 0.
  double mean() const;
  double std() const;
  double rms() const;
  double largest_magnitude() const;
};

// What one SIMD pass finds. `sum` and `squares` are of (value - pivot) * 2^-exponent.
struct Sums {
  Exact min;
  Exact max;
  Exact pivot;
  double sum;
  double squares;
  int exponent;
  std::uint32_t zeros;
  std::uint32_t nan;
  std::uint32_t inf;
};

// ElementType::sum takes a multiple of kMaxBlockValues, and at most this many values.
inline constexpr std::size_t kMaxSummedValues = 8192;

// The careful passes: right for any values. Each takes at most kMaxSummedValues.
struct MomentKernels {
  void (*sum_floats)(const float* values, std::size_t count, Sums& out);
  void (*sum_doubles)(const double* values, std::size_t count, Sums& out);
  void (*sum_integers)(const std::int64_t* values, std::size_t count, bool is_signed, Sums& out);
};

// The moments of `count` stored little-endian values that start at a block. Nothing is read past bytes_for(count).
Moments measure(const ElementType& type, const std::byte* blocks, std::size_t count);
Moments measure(const float* values, std::size_t count);
Moments measure(const double* values, std::size_t count);

}  // namespace weighbridge
