// The careful sums: in float64, about one of the values, with those that are not finite left out. No value lies further
// from the mean than sqrt(count) spreads, so any will do as the pivot.
#include "kernels/moments.h"

#include "kernels/simd/deviation_sums.h"

namespace weighbridge {
namespace {

// As for_each_batch, fetching ahead. The padding is the pivot, which changes no sum and no extreme.
template <class T, class Visit>
std::size_t for_each_stored_batch(const std::byte* values, std::size_t count, T pivot, const Visit& visit) {
  const auto* next = reinterpret_cast<const Byte*>(values);
  return for_each_batch(reinterpret_cast<const T*>(values), count, pivot, [&](Batch<T> x) {
    prefetch_after<1>(next);
    next += sizeof x;
    visit(x);
  });
}

template <class T>
[[gnu::flatten]] void sum_in_units(const std::byte* values, std::size_t count, T pivot, double unit, Sums& out) {
  const Doubles origin(pivot * unit);
  Batch<T> lowest(pivot);
  Batch<T> highest(pivot);
  Ints zeros(0);
  Ints finite(0);
  DeviationSums sums;
  const std::size_t padding = for_each_stored_batch(values, count, pivot, [&](Batch<T> x) {
    const Mask<T> counts = is_finite(x);
    finite = count_where(finite, counts);
    zeros = count_where(zeros, x == Batch<T>(T{0}));
    x = xsimd::select(counts, x, Batch<T>(pivot));
    lowest = xsimd::min(lowest, x);
    highest = xsimd::max(highest, x);
    as_doubles(x, [&](Doubles wide) { sums.add((std::is_same_v<T, double> ? wide * Doubles(unit) : wide) - origin); });
  });
  sums.finish(lowest, highest, zeros, out);
  out.pivot = pivot;
  out.zeros -= pivot == 0 ? padding : 0;
  out.nan = static_cast<std::uint32_t>(count + padding - lane_sum(finite));
}

template <class T>
std::uint32_t count_infinities(const std::byte* values, std::size_t count) {
  Ints infinite(0);
  for_each_batch(reinterpret_cast<const T*>(values), count, T{0}, [&](Batch<T> x) {
    infinite = count_where(infinite, xsimd::abs(x) == Batch<T>(std::numeric_limits<T>::infinity()));
  });
  return static_cast<std::uint32_t>(lane_sum(infinite));
}

template <class T>
void sum_carefully(const std::byte* values, std::size_t count, Sums& out) {
  std::size_t first = 0;
  while (first < count && !__builtin_isfinite(read<T>(values + first * sizeof(T)))) ++first;
  const T pivot = first < count ? read<T>(values + first * sizeof(T)) : T{0};
  sum_in_units(values, count, pivot, 1, out);
  // The squares of float64 values may leave its range.
  const auto largest = static_cast<double>(-out.min > out.max ? -out.min : out.max);
  out.exponent = largest > 0x1p400 ? 600 : largest < 0x1p-400 && largest > 0 ? -600 : 0;
  if (out.exponent != 0) sum_in_units(values, count, pivot, out.exponent > 0 ? 0x1p-600 : 0x1p600, out);
  out.inf = out.nan > 0 ? count_infinities<T>(values, count) : 0;
  out.nan -= out.inf;
}

// Distances from the pivot are taken half by half, so they keep every digit that matters.
[[gnu::flatten]] void sum_integers(const std::byte* values, std::size_t count, bool is_signed, Sums& out) {
  using Longs = Batch<std::int64_t>;
  constexpr std::int64_t kSign = std::numeric_limits<std::int64_t>::min();
  const Longs to_signed(is_signed ? 0 : kSign);
  const auto in_mantissa = [](Batch<std::uint64_t> half, double origin) {
    return bits_as<double>(half | bits_as<std::uint64_t>(Doubles(origin)));
  };
  const auto high = [&](Longs x) { return in_mantissa(bits_as<std::uint64_t>(x ^ Longs(kSign)) >> 32, 0x1p84); };
  const auto low = [&](Longs x) { return in_mantissa(bits_as<std::uint64_t>(x & Longs(0xFFFFFFFF)), 0x1p52); };

  const std::int64_t first = count > 0 ? read<std::int64_t>(values) : 0;
  const Longs pivot = Longs(first) ^ to_signed;
  // By turns, as in RunningSum: without AVX-512 a minimum is a comparison and a selection, one after the other.
  Longs lowest = pivot;
  Longs highest = pivot;
  Longs other_lowest = pivot;
  Longs other_highest = pivot;
  Ints zeros(0);
  DeviationSums sums;
  const std::size_t padding = for_each_stored_batch(values, count, first, [&](Longs stored) {
    const Longs x = stored ^ to_signed;
    lowest = std::exchange(other_lowest, xsimd::min(lowest, x));
    highest = std::exchange(other_highest, xsimd::max(highest, x));
    zeros = count_where(zeros, std::bit_cast<Mask<double>>(stored == Longs(std::int64_t{0})));
    sums.add((high(x) - high(pivot)) + (low(x) - low(pivot)));
  });
  sums.finish(xsimd::min(lowest, other_lowest), xsimd::max(highest, other_highest), zeros, out);
  out.zeros -= first == 0 ? padding : 0;
  out.pivot = lowest_lane(pivot);
  for (Exact* value : {&out.min, &out.max, &out.pivot}) *value += is_signed ? 0 : 0x1p63L;
}

void sum_about(const std::byte* floats, std::size_t count, Sums& out) {
  using Float32 = Plain<32, as_float32>;
  (out.pivot == 0 ? sum_blocks<Float32> : sum_blocks<Float32, true>)(floats, count, out);
}

}  // namespace

template <>
const MomentKernels& built_for<MomentKernels, kIsa>() {
  static constexpr MomentKernels kTable{sum_about, sum_carefully<float>, sum_carefully<double>, sum_integers};
  return kTable;
}

}  // namespace weighbridge
