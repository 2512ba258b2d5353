// The careful sums: in float64, about the least value, with the non-finite values left out.
#include "kernels/moments.h"

#include <cmath>

#include "kernels/simd/plain_codecs.h"

namespace weighbridge {
namespace {

template <class T>
void find_range(const T* values, std::size_t count, Sums& out) {
  constexpr T kInfinity = std::numeric_limits<T>::infinity();
  Batch<T> lowest(kInfinity);
  Batch<T> highest(-kInfinity);
  Ints zeros(0);
  Ints finite(0);
  Ints infinite(0);
  for_each_batch(values, count, std::numeric_limits<T>::quiet_NaN(), [&](Batch<T> x) {
    const Mask<T> counts = is_finite(x);
    lowest = xsimd::min(lowest, xsimd::select(counts, x, Batch<T>(kInfinity)));
    highest = xsimd::max(highest, xsimd::select(counts, x, Batch<T>(-kInfinity)));
    zeros = count_where(zeros, x == Batch<T>(T{0}));
    finite = count_where(finite, counts);
    infinite = count_where(infinite, xsimd::abs(x) == Batch<T>(kInfinity));
  });
  out.min = lowest_lane(lowest);
  out.max = highest_lane(highest);
  out.zeros = static_cast<std::uint32_t>(lane_sum(zeros));
  out.inf = static_cast<std::uint32_t>(lane_sum(infinite));
  out.nan = static_cast<std::uint32_t>(count) - static_cast<std::uint32_t>(lane_sum(finite)) - out.inf;
}

// Two chains each, so that the additions overlap.
struct DeviationSums {
  Doubles sum = Doubles(0.0);
  Doubles squares = Doubles(0.0);
  Doubles other_sum = Doubles(0.0);
  Doubles other_squares = Doubles(0.0);

  void add(Doubles deviation) {
    const Doubles new_sum = sum + deviation;
    const Doubles new_squares = multiply_add(deviation, deviation, squares);
    sum = other_sum;
    squares = other_squares;
    other_sum = new_sum;
    other_squares = new_squares;
  }
  void finish(Sums& out) const {
    out.sum = lane_sum(sum + other_sum);
    out.squares = lane_sum(squares + other_squares);
  }
};

template <class T>
[[gnu::flatten]] void sum_carefully(const T* values, std::size_t count, Sums& out) {
  find_range(values, count, out);
  if (!(out.min < out.max)) return;
  const auto pivot = static_cast<T>(out.min);
  out.pivot = pivot;
  double unit = 1;
  if constexpr (std::is_same_v<T, double>) {
    // The squares of float64 values may leave its range.
    const auto largest = static_cast<double>(-out.min > out.max ? -out.min : out.max);
    out.exponent = largest > 0x1p400 ? 600 : largest < 0x1p-400 ? -600 : 0;
    unit = out.exponent > 0 ? 0x1p-600 : out.exponent < 0 ? 0x1p600 : 1;
  }
  const Doubles origin(pivot * unit);
  DeviationSums sums;
  for_each_batch(values, count, pivot, [&](Batch<T> x) {
    as_doubles(xsimd::select(is_finite(x), x, Batch<T>(pivot)),
               [&](Doubles wide) { sums.add((std::is_same_v<T, double> ? wide * Doubles(unit) : wide) - origin); });
  });
  sums.finish(out);
}

// Distances from the least value are taken as integers, so they keep every digit that matters.
[[gnu::flatten]] void sum_integers(const std::int64_t* values, std::size_t count, bool is_signed, Sums& out) {
  using Words = Batch<std::uint64_t>;
  const std::int64_t flip = is_signed ? 0 : std::numeric_limits<std::int64_t>::min();
  std::int64_t lowest = std::numeric_limits<std::int64_t>::max();
  std::int64_t highest = std::numeric_limits<std::int64_t>::min();
  std::uint64_t zeros = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const std::int64_t ordered = values[i] ^ flip;
    lowest = ordered < lowest ? ordered : lowest;
    highest = ordered > highest ? ordered : highest;
    zeros += values[i] == 0 ? 1 : 0;
  }
  const auto exact = [&](std::int64_t ordered) {
    return is_signed ? static_cast<Exact>(ordered) : static_cast<Exact>(static_cast<std::uint64_t>(ordered ^ flip));
  };
  out.min = out.pivot = exact(lowest);
  out.max = exact(highest);
  out.zeros = static_cast<std::uint32_t>(zeros);

  const auto pivot = static_cast<std::uint64_t>(lowest ^ flip);
  const auto in_mantissa = [](Words half, double origin) {
    return bits_as<double>(half | bits_as<std::uint64_t>(Doubles(origin))) - Doubles(origin);
  };
  DeviationSums sums;
  for_each_batch(reinterpret_cast<const std::uint64_t*>(values), count, pivot, [&](Words x) {
    const Words distance = x - Words(pivot);
    sums.add(in_mantissa(distance >> 32, 0x1p84) + in_mantissa(distance & Words(0xFFFFFFFF), 0x1p52));
  });
  sums.finish(out);
}

}  // namespace

template <>
const MomentKernels& built_for<MomentKernels, kIsa>() {
  static constexpr MomentKernels kTable{sum_blocks<Plain<32, as_float32>, true>, sum_carefully<float>,
                                        sum_carefully<double>, sum_integers};
  return kTable;
}

}  // namespace weighbridge
