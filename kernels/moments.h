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
  // Given to the sum of a one-byte integer type, whose codes are made signed: the one that `zeros` counts.
  std::int32_t zero_code;
};

// ElementType::sum takes whole blocks, a multiple of kSummedStep values, and at most kMaxSummedValues.
inline constexpr std::size_t kSummedStep = 64;
inline constexpr std::size_t kMaxSummedValues = 16384;

// Each takes at most kMaxSummedValues.
struct MomentKernels {
  // The quick pass over float32 values, about the pivot that `out` comes with. It takes a multiple of kSummedStep.
  void (*sum_about)(const std::byte* floats, std::size_t count, Sums& out);
  // The careful passes: right for any values, at any alignment.
  void (*sum_floats)(const std::byte* values, std::size_t count, Sums& out);
  void (*sum_doubles)(const std::byte* values, std::size_t count, Sums& out);
  void (*sum_integers)(const std::byte* values, std::size_t count, bool is_signed, Sums& out);
};

// Gathers the moments of values that come run by run. Each run is summed quickly in float32, about a pivot near the
// mean so far, and summed again with care if that cannot have been accurate.
class Measurement {
 public:
  // Stored little-endian values that start at a block. Nothing is read past bytes_for(count).
  void add(const ElementType& type, const std::byte* blocks, std::size_t count);
  void add(const float* values, std::size_t count);
  void add(const double* values, std::size_t count);
  void add_64_bits(Lane lane, const std::byte* values, std::size_t count);
  // (code - zero) * scale, for codes of int8 or uint8, and a scale that keeps them normal float32 values.
  void add_scaled_bytes(const ElementType& type, const std::byte* codes, std::size_t count, float scale,
                        std::int32_t zero);
  // For a kernel that sums values about zero as it computes them, through sum(Sums&). If this returns false, nothing
  // was added, and the values themselves are needed.
  template <class Sum>
  bool try_to_add(std::size_t count, const Sum& sum) {
    if (!is_quick_worth_trying_ || pivot_ != 0 || count % kSummedStep != 0) return false;
    Sums sums{};
    sum(sums);
    return accept(sums, count, nullptr, 0);
  }

  Moments result();

 private:
  // Sums about `pivot_` that have been accepted.
  struct Quick {
    double sum = 0;
    double squares = 0;
    float min = std::numeric_limits<float>::infinity();
    float max = -std::numeric_limits<float>::infinity();
    std::uint64_t count = 0;
    std::uint64_t zeros = 0;

    void add(const Quick& other);
  };

  void add_tile(const ElementType& type, const std::byte* blocks, std::size_t count);
  bool accept(const Sums& sums, std::size_t count, const float* rest, std::size_t rest_count);
  void add_carefully(const float* values, std::size_t count);

  Moments settled_;
  Quick quick_;
  float pivot_ = 0;
  bool is_quick_worth_trying_ = true;  // What one run is like, the next usually is too.
};

// The same for one run.
Moments measure(const ElementType& type, const std::byte* blocks, std::size_t count);
Moments measure(const float* values, std::size_t count);
Moments measure(const double* values, std::size_t count);

}  // namespace weighbridge
