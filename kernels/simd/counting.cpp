#include "kernels/counting.h"

#include "kernels/simd/simd.h"

namespace weighbridge {
namespace {

template <class T>
constexpr T kNan = std::numeric_limits<T>::quiet_NaN();

template <class T>
void store_truncated(Batch<T> values, std::int32_t* out) {
  if constexpr (std::is_same_v<T, float>) {
    store(xsimd::to_int(values), out);
  } else {
    // A slot is far below 2^24, so float32 holds it.
    const Floats whole = narrow(xsimd::floor(values), values);
    const Ints::register_type slots = xsimd::to_int(whole);
    std::memcpy(out, &slots, sizeof slots / 2);
  }
}

template <class T, bool kLogarithmic>
[[gnu::flatten]] std::size_t find_slots_by(const T* values, std::size_t count, const SlotScale& scale,
                                           std::int32_t* slots, std::uint16_t* doubtful) {
  using Values = Batch<T>;
  static constexpr T kLaneNumbers[kSpareSlots] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  const Values spare = load<T>(kLaneNumbers) + Values(static_cast<T>((scale.bins + 2) * scale.slots_per_bin));
  const Values origin(static_cast<T>(scale.origin));
  const Values bins_per_unit(static_cast<T>(scale.bins_per_unit));
  const Values highest(static_cast<T>(scale.bins + 0.5));
  const Values doubt(static_cast<T>(scale.doubt));
  const Values slots_per_bin(static_cast<T>(scale.slots_per_bin));
  std::size_t at = 0;
  std::size_t doubts = 0;
  for_each_batch(values, count, kNan<T>, [&](Values x) {
    const Mask<T> counts = is_finite(x) & (xsimd::abs(x) > Values(T{0}));
    const Values usable = xsimd::select(counts, x, Values(T{1}));
    const Values measure = kLogarithmic ? xsimd::log2(xsimd::abs(usable)) : usable;
    const Values place = xsimd::min(xsimd::max((measure - origin) * bins_per_unit, Values(T{-0.5})), highest);
    store_truncated<T>(xsimd::select(counts, multiply_add(place, slots_per_bin, slots_per_bin), spare), slots + at);
    unsigned lanes = lane_bits(counts & (xsimd::abs(place - xsimd::nearbyint(place)) <= doubt));
    for (; lanes != 0; lanes &= lanes - 1) doubtful[doubts++] = static_cast<std::uint16_t>(at + __builtin_ctz(lanes));
    at += Values::size;
  });
  return doubts;
}

template <class T>
std::size_t find_slots(const T* values, std::size_t count, const SlotScale& scale, std::int32_t* slots,
                       std::uint16_t* doubtful) {
  return (scale.is_logarithmic ? find_slots_by<T, true> : find_slots_by<T, false>)(values, count, scale, slots,
                                                                                   doubtful);
}

template <class T>
[[gnu::flatten]] void add_shape(const T* values, std::size_t count, T mean, T mean_rest, T inverse_std,
                                ShapeSums& sums) {
  using Values = Batch<T>;
  Values cubes(T{0});
  Values fourths(T{0});
  Ints negatives(0);
  for_each_batch(values, count, kNan<T>, [&](Values x) {
    // Halved, the difference of two finite values is finite.
    const Values deviation = multiply_add(x, Values(T{0.5}), Values(-mean / 2)) - Values(mean_rest / 2);
    const Values z = xsimd::select(is_finite(x), deviation * Values(2 * inverse_std), Values(T{0}));
    const Values square = z * z;
    cubes += square * z;
    fourths += square * square;
    negatives = count_where(negatives, is_finite(x) & (x < Values(T{0})));
  });
  sums.cubes += lane_sum(cubes);
  sums.fourths += lane_sum(fourths);
  sums.negatives += static_cast<std::uint64_t>(lane_sum(negatives));
}

template <class T>
[[gnu::flatten]] std::size_t keep_within(const T* values, std::size_t count, const T* lows, const T* highs,
                                         std::size_t intervals, T* kept) {
  using Values = Batch<T>;
  constexpr std::size_t kBatches = 64 / Values::size < 4 ? 64 / Values::size : 4;
  constexpr std::size_t kStep = kBatches * Values::size;
  std::size_t total = 0;
  std::size_t at = 0;
  for (; at + kStep <= count; at += kStep) {
    Mask<T> inside[kBatches];
    for (Mask<T>& mask : inside) mask = Mask<T>(false);
    for (std::size_t k = 0; k < intervals; ++k) {
      for (std::size_t batch = 0; batch < kBatches; ++batch) {
        const Values x = load<T>(values + at + batch * Values::size);
        inside[batch] = inside[batch] | ((x >= Values(lows[k])) & (x <= Values(highs[k])));
      }
    }
    std::uint64_t lanes = 0;
    for (std::size_t batch = 0; batch < kBatches; ++batch) {
      const Mask<T> is_nonzero = xsimd::abs(load<T>(values + at + batch * Values::size)) > Values(T{0});
      lanes |= std::uint64_t{lane_bits(inside[batch] & is_nonzero)} << (batch * Values::size);
    }
    for (; lanes != 0; lanes &= lanes - 1) kept[total++] = values[at + __builtin_ctzll(lanes)];
  }
  for (; at < count; ++at) {
    bool is_inside = false;
    for (std::size_t k = 0; k < intervals; ++k) is_inside |= values[at] >= lows[k] && values[at] <= highs[k];
    if (is_inside && values[at] != 0) kept[total++] = values[at];
  }
  return total;
}

template <class T>
constexpr CountingKernels<T> kCountingKernels{find_slots<T>, add_shape<T>, keep_within<T>};

}  // namespace

template <>
const CountingKernels<float>& built_for<CountingKernels<float>, kIsa>() {
  return kCountingKernels<float>;
}

template <>
const CountingKernels<double>& built_for<CountingKernels<double>, kIsa>() {
  return kCountingKernels<double>;
}

}  // namespace weighbridge
