#include "kernels/counting.h"

#include "kernels/simd/codec.h"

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
    const Values deviation = multiply_add(x, Values(T{0.5}), Values(-mean / 2));
    const Values scaled = multiply_add(deviation, Values(2 * inverse_std), Values(-mean_rest * inverse_std));
    const Values z = xsimd::select(is_finite(x), scaled, Values(T{0}));
    const Values square = z * z;
    cubes = multiply_add(square, z, cubes);
    fourths = multiply_add(square, square, fourths);
    negatives = count_where(negatives, is_finite(x) & (x < Values(T{0})));
  });
  sums.cubes += lane_sum(cubes);
  sums.fourths += lane_sum(fourths);
  sums.negatives += static_cast<std::uint64_t>(lane_sum(negatives));
}

// As integers that order like the floats, an interval is one subtraction and one comparison.
template <class T>
[[gnu::flatten]] std::size_t keep_within(const T* values, std::size_t count, const T* lows, const T* highs,
                                         std::size_t intervals, T* kept) {
  using Key = std::conditional_t<std::is_same_v<T, float>, std::int32_t, std::int64_t>;
  using Bits = std::make_unsigned_t<Key>;
  using Keys = Batch<Key>;
  constexpr Key kMagnitude = std::numeric_limits<Key>::max();
  constexpr Bits kSign = Bits{1} << (8 * sizeof(Key) - 1);
  constexpr std::size_t kBatches = 4;
  constexpr std::size_t kStep = kBatches * Keys::size;
  const auto key_at = [](const T* at) {
    return static_cast<Bits>(read<Key>(at) < 0 ? read<Key>(at) ^ kMagnitude : read<Key>(at));
  };
  Key origins[kMostIntervals];
  Key widths[kMostIntervals];
  for (std::size_t k = 0; k < intervals; ++k) {
    origins[k] = static_cast<Key>(key_at(lows + k) + kSign);
    widths[k] = static_cast<Key>(key_at(highs + k) - key_at(lows + k) + kSign);
  }
  std::size_t total = 0;
  std::size_t at = 0;
  for (; at + kStep <= count; at += kStep) {
    prefetch_after<kStep * sizeof(T)>(reinterpret_cast<const Byte*>(values + at));
    Keys keys[kBatches];
    Mask<Key> outside[kBatches];
    for (std::size_t batch = 0; batch < kBatches; ++batch) {
      const Keys bits = load<Key>(values + at + batch * Keys::size);
      // A zero becomes the key of a NaN, which no interval holds.
      keys[batch] = xsimd::select((bits & Keys(kMagnitude)) == Keys(Key{0}), Keys(kMagnitude),
                                  xsimd::select(bits < Keys(Key{0}), bits ^ Keys(kMagnitude), bits));
      outside[batch] = Mask<Key>(true);
    }
    for (std::size_t k = 0; k < intervals; ++k) {
      for (std::size_t batch = 0; batch < kBatches; ++batch) {
        outside[batch] = outside[batch] & (keys[batch] - Keys(origins[k]) > Keys(widths[k]));
      }
    }
    std::uint64_t lanes = ~std::uint64_t{0} >> (64 - kStep);
    for (std::size_t batch = 0; batch < kBatches; ++batch) {
      lanes ^= std::uint64_t{lane_bits(std::bit_cast<Mask<T>>(outside[batch]))} << (batch * Keys::size);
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
