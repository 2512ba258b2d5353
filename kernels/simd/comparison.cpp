#include "kernels/simd/error_sums.h"

namespace weighbridge {
namespace {

[[gnu::flatten]] void sum_quickly(const float* a, const float* b, std::size_t count, ErrorSums& out) {
  out = {};
  for (std::size_t done = 0; done < count; done += kTileValues) {
    ErrorAccumulator<float> sums;
    for_each_batch_of_both(a + done, b + done, count - done < kTileValues ? count - done : kTileValues,
                           [&](Floats x, Floats y) { sums.add(x, y); });
    sums.move_into(out);
  }
}

void add_as_doubles(ErrorAccumulator<double>& sums, Doubles a, Doubles b) { sums.add(a, b); }
void add_as_doubles(ErrorAccumulator<double>& sums, Floats a, Floats b) {
  sums.add(low_doubles(a), low_doubles(b));
  sums.add(high_doubles(a), high_doubles(b));
}

template <class T>
[[gnu::flatten]] void sum_carefully(const T* a, const T* b, std::size_t count, CarefulErrorSums& out) {
  const Batch<T> zero(T{0});
  ErrorAccumulator<double> sums;
  Batch<T> largest_a = zero;
  Batch<T> largest_b = zero;
  Ints finite(0);
  Ints agreeing(0);  // Finite on both sides, or equal.
  const std::size_t padding = for_each_batch_of_both(a, b, count, [&](Batch<T> x, Batch<T> y) {
    const Mask<T> counts = is_finite(x) & is_finite(y);
    finite = count_where(finite, counts);
    agreeing = count_where(agreeing, counts | (x == y) | (xsimd::isnan(x) & xsimd::isnan(y)));
    x = xsimd::select(counts, x, zero);
    y = xsimd::select(counts, y, zero);
    largest_a = xsimd::max(largest_a, xsimd::abs(x));
    largest_b = xsimd::max(largest_b, xsimd::abs(y));
    add_as_doubles(sums, x, y);
  });
  out = {.largest_a = highest_lane(largest_a),
         .largest_b = highest_lane(largest_b),
         .finite = static_cast<std::uint32_t>(lane_sum(finite) - padding),
         .nonfinite_changed = static_cast<std::uint32_t>(count + padding - lane_sum(agreeing))};
  sums.move_into(out.sums);
}

}  // namespace

template <>
const ComparisonKernels& built_for<ComparisonKernels, kIsa>() {
  static constexpr ComparisonKernels kTable{sum_quickly, sum_carefully<float>, sum_carefully<double>};
  return kTable;
}

}  // namespace weighbridge
