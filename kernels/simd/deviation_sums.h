// Sums in float64 about one of the values, which are always accurate.
#pragma once

#include "kernels/simd/plain_codecs.h"
#include "kernels/simd/quick_sums.h"
#include "kernels/simd/running_sum.h"

namespace weighbridge {
inline namespace WEIGHBRIDGE_ISA {

struct DeviationSums {
  RunningSum<double> sum;
  RunningSum<double> squares;

  void add(Doubles deviation) {
    sum.add(deviation);
    squares.add_product(deviation, deviation);
  }
  template <class T>
  void finish(Batch<T> lowest, Batch<T> highest, Ints zeros, Sums& out) const {
    fold_into(out, lowest, highest, sum.lanes(), squares.lanes(), zeros);
  }
};

// For a WideInteger, as it is decoded.
template <class Codec>
[[gnu::flatten]] void sum_wide(const std::byte* blocks, std::size_t values, Sums& out) {
  // The last step cannot be read where it lies, and gives the pivot.
  const std::byte* const last = blocks + (values / Codec::kValues - 1) * Codec::kBytes;
  double last_values[Codec::kValues];
  Codec::decode(last, Codec::kValues, last_values);
  const Doubles pivot(last_values[0]);
  Doubles lowest = pivot;
  Doubles highest = pivot;
  Ints zeros(0);
  DeviationSums sums;
  const auto add = [&](Doubles x) {
    lowest = xsimd::min(lowest, x);
    highest = xsimd::max(highest, x);
    zeros = count_where(zeros, x == Doubles(0.0));
    sums.add(x - pivot);
  };
  for (; blocks < last; blocks += Codec::kBytes) Codec::for_each_batch(reinterpret_cast<const Byte*>(blocks), add);
  for_each_batch(last_values, Codec::kValues, 0.0, add);
  sums.finish(lowest, highest, zeros, out);
  out.pivot = last_values[0];
}

}  // namespace WEIGHBRIDGE_ISA
}  // namespace weighbridge
