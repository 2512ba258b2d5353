// The range of each cell, and from that its scale.
#include <utility>

#include "kernels/simd/float_rounding.h"

namespace weighbridge {
namespace {

template <class T>
struct Range {
  Batch<T> low;
  Batch<T> high;
};

template <class T>
Range<T> joined(const Range<T>& a, const Range<T>& b) {
  return {xsimd::min(a.low, b.low), xsimd::max(a.high, b.high)};
}

// Every range holds zero, so zero stands in for whatever is left out.
template <class T>
Range<T> range_of(Batch<T> values) {
  if constexpr (std::is_integral_v<T>) {
    // The bits of floats. Without the sign they are in order of magnitude, with infinity and NaN on top.
    return {all<T>(0), values & Batch<T>(std::numeric_limits<T>::max())};
  } else {
    const Batch<T> finite = xsimd::select(is_finite(values), values, all<T>(0));
    return {finite, finite};
  }
}

// Every second lane of `a`, then of `b`.
template <std::size_t kFirst, class T, std::size_t... kLane>
Batch<T> alternate_lanes(Batch<T> a, Batch<T> b, std::index_sequence<kLane...> /*lanes*/) {
  using All = Vector<T, Batch<T>::size>;
  const All picked = __builtin_shufflevector(read<All>(&a), read<All>(&b), (2 * kLane + kFirst)...);
  return load<T>(&picked);
}

// Folds the lanes of kCells cells together, as a tree. With a cell for each lane, lane i ends as all of cell i.
template <class T, std::size_t kCells, class LanesOf>
Range<T> fold_cells(std::size_t first, const LanesOf& lanes_of) {
  if constexpr (kCells == 1) {
    return lanes_of(first);
  } else {
    constexpr std::make_index_sequence<Batch<T>::size> kAll;
    const Range<T> a = fold_cells<T, kCells / 2>(first, lanes_of);
    const Range<T> b = fold_cells<T, kCells / 2>(first + kCells / 2, lanes_of);
    return joined<T>({alternate_lanes<0>(a.low, b.low, kAll), alternate_lanes<0>(a.high, b.high, kAll)},
                     {alternate_lanes<1>(a.low, b.low, kAll), alternate_lanes<1>(a.high, b.high, kAll)});
  }
}

// `count` is at least a batch. The last may overlap the one before.
template <class T>
Range<T> lanes_of_run(const T* values, std::size_t count) {
  constexpr std::size_t kSize = Batch<T>::size;
  Range<T> range = range_of(load<T>(values + count - kSize));
#pragma GCC unroll 1
  for (std::size_t i = 0; i + kSize < count; i += kSize) range = joined(range, range_of(load<T>(values + i)));
  return range;
}

template <class T>
void widen_batch(const Range<T>& found, std::size_t cells, T* low, T* high) {
  store_up_to(xsimd::min(found.low, load_up_to(low, cells, T{0})), cells, low);
  store_up_to(xsimd::max(found.high, load_up_to(high, cells, T{0})), cells, high);
}

template <class T>
void widen_one(const T* values, std::size_t count, T& low, T& high) {
  const Range<T> lanes =
      count >= Batch<T>::size ? lanes_of_run(values, count) : range_of(load_up_to(values, count, T{0}));
  const T lowest = lowest_lane(lanes.low);
  const T highest = highest_lane(lanes.high);
  low = lowest < low ? lowest : low;
  high = highest > high ? highest : high;
}

template <class T>
[[gnu::flatten]] void widen_ranges(const T* values, std::size_t count, std::size_t run, T* low, T* high) {
  constexpr std::size_t kSize = Batch<T>::size;
  std::size_t cell = 0;
  const auto by_batches_of_cells = [&](std::size_t read_past, const auto& lanes_of) {
    for (; (cell + kSize) * run + read_past <= count; cell += kSize) {
      widen_batch(fold_cells<T, kSize>(cell, lanes_of), kSize, low + cell, high + cell);
    }
  };
  if (run == 1) {
    for (; cell < count; cell += kSize) {
      widen_batch(range_of(load_up_to(values + cell, count - cell, T{0})), count - cell, low + cell, high + cell);
    }
  } else if (run <= 4 && std::is_same_v<T, float>) {
    for (; (cell + kSize) * run + 4 - run <= count; cell += kSize) {
      const Quad cells = load_transposed(values + cell * run, run * sizeof(T));
      const auto nth = [&](std::size_t k) { return range_of(bits_as<T>(cells.batch[k])); };
      const Range<T> two = joined(nth(0), nth(1));
      widen_batch(run == 2 ? two : joined(two, run == 3 ? nth(2) : joined(nth(2), nth(3))), kSize, low + cell,
                  high + cell);
    }
  } else if (run < kSize) {
    static constexpr T kLaneNumbers[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const Mask<T> inside = load<T>(kLaneNumbers) < Batch<T>(static_cast<T>(run));
    by_batches_of_cells(kSize - run, [&](std::size_t at) {
      return range_of(xsimd::select(inside, load<T>(values + at * run), all<T>(0)));
    });
  } else if (run == 32) {  // The usual group, without a loop.
    by_batches_of_cells(0, [&](std::size_t at) { return lanes_of_run(values + at * 32, 32); });
  } else {
    by_batches_of_cells(0, [&](std::size_t at) { return lanes_of_run(values + at * run, run); });
  }
  for (std::size_t first = cell * run; first < count; first += run, ++cell) {
    widen_one(values + first, run < count - first ? run : count - first, low[cell], high[cell]);
  }
}

template <class T>
[[gnu::flatten]] bool find_magnitudes(const T* values, std::size_t count, std::size_t run, T* high) {
  using Bits = std::make_signed_t<BitsOf<T>>;
  constexpr std::size_t kSize = Batch<T>::size;
  if (run < kSize || count % (kSize * run) != 0) return false;
  const auto fold_runs = [&](std::size_t length) {
    const auto lanes_of = [&](std::size_t at) {
      return lanes_of_run(reinterpret_cast<const Bits*>(values) + at * length, length);
    };
    for (std::size_t cell = 0; cell * length < count; cell += kSize) {
      const Batch<T> largest = bits_as<T>(fold_cells<Bits, kSize>(cell, lanes_of).high);
      if (!xsimd::all(is_finite(largest))) return false;
      store(largest, high + cell);
    }
    return true;
  };
  return run == 32 ? fold_runs(32) : fold_runs(run);
}

template <class T>
struct Factors {
  Batch<T> scale;
  Batch<T> term = all<T>(0);
};

template <class T>
class ScaleFinder {
 public:
  explicit ScaleFinder(const Quantizer& quantizer)
      : quantizer_(quantizer), highest_(all<T>(quantizer.highest)), to_half_(kFloat16Format) {}

  Factors<T> operator()(Batch<T> low, Batch<T> high) const {
    const Batch<T> largest = xsimd::abs(xsimd::max(-low, high));
    switch (quantizer_.rule) {
      case Rule::Symmetric:
      case Rule::ScaledFloat: return {symmetric(largest)};
      case Rule::Asymmetric: return asymmetric(low, high);
      case Rule::FixPoint: return {all<T>(__builtin_ldexp(1.0, -quantizer_.fix_point))};
      case Rule::Cast: return {all<T>(1)};
      case Rule::Mxfp4: return {power_of_two(largest)};
      case Rule::Nf4: return with_inverse(single(xsimd::min(largest, all<T>(kLargestFloat))));
      case Rule::Q4_0: return ggml(single(xsimd::select(-low > high, low, largest)) / all<T>(-8));
      case Rule::Q8_0: return ggml(single(largest) / all<T>(127));
    }
    __builtin_unreachable();
  }

  bool may_clip(Batch<T> low, Batch<T> high, const Factors<T>& found) const {
    if (quantizer_.rule == Rule::Q8_0) return !xsimd::all(is_finite(found.term));
    if (quantizer_.rule != Rule::Symmetric && quantizer_.rule != Rule::Asymmetric) return true;
    return xsimd::any((xsimd::nearbyint(high / found.scale) + found.term > highest_) |
                      (xsimd::nearbyint(low / found.scale) + found.term < all<T>(quantizer_.lowest)));
  }

 private:
  static constexpr double kLargestFloat = std::numeric_limits<float>::max();

  // The nearest positive, finite number of the scales' type; 1 for a cell of zeros.
  Batch<T> stored(Batch<T> scale, Batch<T> span) const {
    const Batch<T> near = quantizer_.half_scales ? clamped(to_half_(scale), all<T>(0x1p-24), all<T>(65504))
                                                 : clamped(single(scale), all<T>(0x1p-149), all<T>(kLargestFloat));
    return xsimd::select(span > all<T>(0), near, all<T>(1));
  }

  // So that the largest float32, which masks are filled with, does not come back infinite.
  static Batch<T> within_reach(Batch<T> scale, Batch<T> farthest_code) {
    const Batch<T> most = single(all<T>(kLargestFloat * (1 - 0x1p-22)) / farthest_code);
    return xsimd::select(is_finite(single(scale * farthest_code)), scale, most);
  }

  Batch<T> symmetric(Batch<T> largest) const {
    const Batch<T> scale = stored(largest / highest_, largest);
    if (!quantizer_.is_wide()) return within_reach(scale, highest_);
    // These codes are finer than their scale. Where its rounding would clip, it goes up by one step.
    const Batch<T> up = scale * all<T>(quantizer_.half_scales ? 0x1.8p-11 : 0x1.8p-24);
    const Batch<T> next = scale + xsimd::max(up, all<T>(quantizer_.half_scales ? 0x1p-24 : 0x1p-149));
    return xsimd::select(xsimd::nearbyint(largest / scale) > highest_, stored(next, largest), scale);
  }

  Factors<T> asymmetric(Batch<T> low, Batch<T> high) const {
    const Batch<T> span = high - low;
    const Batch<T> scale =
        stored(xsimd::select(is_finite(span), span / highest_, high / highest_ - low / highest_), span);
    const Batch<T> zero = clamped(xsimd::nearbyint(xsimd::abs(low) / scale), all<T>(0), highest_);
    return {within_reach(scale, xsimd::max(zero, highest_ - zero)), zero};
  }

  // 2^(floor(log2(largest)) - 2), within the range of float8_e8m0.
  static Batch<T> power_of_two(Batch<T> largest) {
    const Batch<T> exponent = largest & Batch<T>(std::numeric_limits<T>::infinity());
    return clamped(exponent * all<T>(0.25), all<T>(0x1p-127), all<T>(0x1p127));
  }

  static Factors<T> with_inverse(Batch<T> scale) {
    return {scale, xsimd::select(scale == all<T>(0), all<T>(0), single(all<T>(1) / scale))};
  }

  // ggml takes the codes from the float32 scale, and stores it as float16.
  static Factors<T> ggml(Batch<T> exact) {
    const Factors<T> factors = with_inverse(single(exact));
    return {FloatCaster<T>(kFloat16Format)(factors.scale), factors.term};
  }

  const Quantizer& quantizer_;
  Batch<T> highest_;
  FloatRounder<T> to_half_;
};

template <class T>
[[gnu::flatten]] bool find_scales(const Quantizer& quantizer, const T* low, const T* high, std::size_t cells, T* scales,
                                  T* terms) {
  const ScaleFinder<T> find(quantizer);
  bool may_clip = false;
  for (std::size_t i = 0; i < cells; i += Batch<T>::size) {
    const Batch<T> lowest = load_up_to(low + i, cells - i, T{0});
    const Batch<T> highest = load_up_to(high + i, cells - i, T{1});
    const Factors<T> found = find(lowest, highest);
    may_clip = may_clip || find.may_clip(lowest, highest, found);
    store_up_to(found.scale, cells - i, scales + i);
    store_up_to(found.term, cells - i, terms + i);
  }
  return may_clip;
}

template <class T>
void settle_signs(const T* values, std::size_t count, std::size_t run, const T* low, const T* high, T* scales,
                  T* terms) {
  for (std::size_t first = 0, cell = 0; first < count; first += run, ++cell) {
    const auto lowest = static_cast<float>(low[cell]);
    const auto highest = static_cast<float>(high[cell]);
    if (lowest != -highest || highest == 0) continue;
    const T* value = values + first;
    while (__builtin_fabsf(static_cast<float>(*value)) != highest) ++value;
    if ((*value < 0) == (__builtin_signbit(scales[cell]) != 0)) {
      scales[cell] = -scales[cell];
      terms[cell] = -terms[cell];
    }
  }
}

template <class T>
constexpr ScaleKernels<T> kScaleKernels{widen_ranges<T>, find_magnitudes<T>, find_scales<T>, settle_signs<T>};

}  // namespace

template <>
const ScaleKernels<float>& built_for<ScaleKernels<float>, kIsa>() {
  return kScaleKernels<float>;
}

template <>
const ScaleKernels<double>& built_for<ScaleKernels<double>, kIsa>() {
  return kScaleKernels<double>;
}

}  // namespace weighbridge
