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

// The increments are scalar and keep only the store unit busy, so the vector work on later values comes free.
template <class T, bool kLogarithmic>
[[gnu::flatten]] void count_slots_by(const T* values, std::size_t count, const SlotScale& scale, const Centre& centre,
                                     std::uint32_t* tables, std::size_t stride, TileSlots& out) {
  using Values = Batch<T>;
  constexpr std::size_t kLag = 64;  // So that a slot has long been stored when it is counted.
  static constexpr T kLaneNumbers[kSpareSlots] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  const auto all = [](double value) { return Values(static_cast<T>(value)); };
  const Values spare = load<T>(kLaneNumbers) + all((scale.bins + 2) * scale.slots_per_bin);
  const Values origin = all(scale.origin);
  const Values bins_per_unit = all(scale.bins_per_unit);
  const Values highest = all(scale.bins + 0.5);
  const Values doubt = all(scale.doubt);
  const Values slots_per_bin = all(scale.slots_per_bin);
  // Halved, the difference of two finite values is finite.
  const Values minus_half_mean = all(-centre.mean / 2);
  const Values z_per_half = all(2 * centre.inverse_std);
  const Values z_offset = all(-centre.mean_rest * centre.inverse_std);
  Values cubes = all(0);
  Values fourths = all(0);
  Ints negatives(0);
  std::size_t at = 0;
  std::size_t doubts = 0;
  std::uint32_t* table[kCountTables];
  for (std::size_t k = 0; k < kCountTables; ++k) {
    table[k] = tables + k * stride;
    asm("" : "+r"(table[k]));  // Else the compiler adds the stride to each slot.
  }
  const auto count_slot = [&](std::size_t first, std::size_t k) {
    ++table[(first + k) % kCountTables][static_cast<std::uint32_t>(out.slots[first + k])];
  };
  const std::size_t padding = for_each_batch(values, count, kNan<T>, [&](Values x) {
    prefetch_after<1>(reinterpret_cast<const Byte*>(values + at));
    const Mask<T> finite = is_finite(x);
    const Mask<T> counts = finite & (xsimd::abs(x) > all(0));
    const Values measure = kLogarithmic ? xsimd::log2(xsimd::select(counts, xsimd::abs(x), all(1))) : x;
    const Values place = xsimd::min(xsimd::max((measure - origin) * bins_per_unit, all(-0.5)), highest);
    store_truncated<T>(xsimd::select(counts, multiply_add(place, slots_per_bin, slots_per_bin), spare), out.slots + at);
    unsigned lanes = lane_bits(counts & (xsimd::abs(place - xsimd::nearbyint(place)) <= doubt));
    for (; lanes != 0; lanes &= lanes - 1)
      out.doubtful[doubts++] = static_cast<std::uint16_t>(at + __builtin_ctz(lanes));

    const Values z =
        xsimd::select(finite, multiply_add(multiply_add(x, all(0.5), minus_half_mean), z_per_half, z_offset), all(0));
    const Values square = z * z;
    cubes = multiply_add(square, z, cubes);
    fourths = multiply_add(square, square, fourths);
    negatives = count_where(negatives, finite & (x < all(0)));

    if (tables != nullptr && at >= kLag) {
#pragma GCC unroll 16
      for (std::size_t k = 0; k < Values::size; ++k) count_slot((at - kLag) / Values::size * Values::size, k);
    }
    at += Values::size;
  });
  for (std::size_t i = at < kLag ? 0 : at - kLag; tables != nullptr && i < at - padding; ++i) count_slot(i, 0);
  out.doubts = doubts;
  out.shape = {lane_sum(cubes), lane_sum(fourths), static_cast<std::uint64_t>(lane_sum(negatives))};
}

template <class T>
void count_slots(const T* values, std::size_t count, const SlotScale& scale, const Centre& centre,
                 std::uint32_t* tables, std::size_t stride, TileSlots& out) {
  (scale.is_logarithmic ? count_slots_by<T, true> : count_slots_by<T, false>)(values, count, scale, centre, tables,
                                                                              stride, out);
}

template <class T>
Batch<T> and_either(Batch<T> a, Batch<T> b, Batch<T> c) {
  return bits_as<T>(and_or(bits_as<std::int32_t>(a), bits_as<std::int32_t>(b), bits_as<std::int32_t>(c)));
}

// Outside an interval, the distance from one of its ends is negative. Joining the signs is quicker than comparing.
template <class T>
[[gnu::flatten]] std::size_t keep_within(const T* values, std::size_t count, const T* lows, const T* highs,
                                         std::size_t intervals, T* kept) {
  using Values = Batch<T>;
  constexpr std::size_t kBatches = 4;
  constexpr std::size_t kStep = kBatches * Values::size;
  std::size_t total = 0;
  std::size_t at = 0;
  for (; at + kStep <= count; at += kStep) {
    prefetch_after<kStep * sizeof(T)>(reinterpret_cast<const Byte*>(values + at));
    const auto x = [&](std::size_t batch) { return load<T>(values + at + batch * Values::size); };
    const Values negative(T{-0.0});
    Values outside[kBatches] = {negative, negative, negative, negative};
    for (std::size_t k = 0; k < intervals; ++k) {
      for (std::size_t batch = 0; batch < kBatches; ++batch) {
        outside[batch] = and_either(outside[batch], x(batch) - Values(lows[k]), Values(highs[k]) - x(batch));
      }
    }
    std::uint64_t lanes = 0;
    for (std::size_t batch = 0; batch < kBatches; ++batch) {
      // Neither zero nor NaN is above zero.
      const Values magnitude = xsimd::abs(x(batch)) | outside[batch];
      lanes |= std::uint64_t{lane_bits(magnitude > Values(T{0}))} << (batch * Values::size);
    }
    // Most steps keep no value or one, and which cannot be foreseen: so the first two are taken without a branch.
    for (int sure = 0; sure < 2; ++sure, lanes &= lanes - 1) {
      kept[total] = values[at + __builtin_ctzll(lanes | std::uint64_t{1} << (kStep - 1))];
      total += lanes != 0 ? 1 : 0;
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
constexpr CountingKernels<T> kCountingKernels{count_slots<T>, keep_within<T>};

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
