// Rounding lanes of floats or doubles to narrower types, and the ends of arrays.
#pragma once

#include "kernels/quantize.h"
#include "kernels/simd/simd.h"

namespace weighbridge {
inline namespace WEIGHBRIDGE_ISA {

template <class T>
using BitsOf = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

template <class T>
inline Batch<T> all(double value) {
  return Batch<T>(static_cast<T>(value));
}

// Rounds to float32. A sum, product or quotient of two floats that is worked out in doubles and then rounded by this
// has the bits of float32 arithmetic.
inline Floats single(Floats values) { return values; }
inline Doubles single(Doubles values) { return low_doubles(narrow(values, values)); }

template <class T>
inline Batch<T> clamped(Batch<T> values, Batch<T> lowest, Batch<T> highest) {
  return xsimd::min(xsimd::max(values, lowest), highest);
}

template <class T>
inline Batch<T> without_nan(Batch<T> values) {
  return xsimd::select(xsimd::isnan(values), all<T>(0), values);
}

template <class T>
inline Batch<T> with_sign_of(Batch<T> magnitudes, Batch<T> signs) {
  return magnitudes | (signs & all<T>(-0.0));
}

// Rounds magnitudes to the precision of a format, ties to even, as if its exponent had no upper end.
template <class T>
class FloatRounder {
 public:
  explicit FloatRounder(const FloatFormat& format)
      : dropped_(std::numeric_limits<T>::digits - 1 - format.mantissa_bits),
        under_half_(static_cast<Bits>((Bits{1} << (dropped_ - 1)) - 1)),
        kept_(static_cast<Bits>(~Bits{0} << dropped_)),
        least_normal_(all<T>(format.least_normal)),
        origin_(all<T>(format.least_normal * static_cast<double>(Bits{1} << dropped_))) {}

  // NaN gives any value.
  Batch<T> operator()(Batch<T> magnitudes) const {
    const Batch<Bits> bits = bits_as<Bits>(magnitudes);
    const Batch<Bits> odd = (bits >> dropped_) & Batch<Bits>(Bits{1});
    const Batch<T> normal = bits_as<T>((bits + under_half_ + odd) & kept_);
    // Beside `origin_`, the machine's own step is that of the format's subnormals.
    return xsimd::select(magnitudes < least_normal_, (magnitudes + origin_) - origin_, normal);
  }

 private:
  using Bits = BitsOf<T>;
  int dropped_;
  Batch<Bits> under_half_;
  Batch<Bits> kept_;
  Batch<T> least_normal_;
  Batch<T> origin_;
};

// A cast as ml_dtypes does it: what is too large becomes infinite, or NaN in a type without infinity.
template <class T>
class FloatCaster {
 public:
  explicit FloatCaster(const FloatFormat& format)
      : round(format),
        largest(all<T>(format.largest)),
        beyond(format.has_infinity ? std::numeric_limits<T>::infinity() : std::numeric_limits<T>::quiet_NaN()) {}

  Batch<T> operator()(Batch<T> values) const {
    const Batch<T> rounded = round(xsimd::abs(values));
    const Batch<T> cast = with_sign_of(xsimd::select(rounded > largest, beyond, rounded), values);
    return xsimd::select(xsimd::isnan(values), values, cast);
  }

  FloatRounder<T> round;
  Batch<T> largest;
  Batch<T> beyond;
};

// Out of line: the end of an array is rare, and long to spell out.
template <class T>
[[gnu::noinline]] void copy_lanes(const T* from, std::size_t count, T* to) {
  std::memcpy(to, from, count * sizeof(T));
}

// A batch, or the `left` values that remain and then `padding`.
template <class T>
inline Batch<T> load_up_to(const T* from, std::size_t left, T padding) {
  if (left >= Batch<T>::size) [[likely]] {
    return load<T>(from);
  }
  T lanes[Batch<T>::size];
  store(Batch<T>(padding), lanes);
  copy_lanes(from, left, lanes);
  return load<T>(lanes);
}

template <class T>
inline void store_up_to(Batch<T> values, std::size_t left, T* to) {
  if (left >= Batch<T>::size) [[likely]] {
    return store(values, to);
  }
  T lanes[Batch<T>::size];
  store(values, lanes);
  copy_lanes(lanes, left, to);
}

}  // namespace WEIGHBRIDGE_ISA
}  // namespace weighbridge
