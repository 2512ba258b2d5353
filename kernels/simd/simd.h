// What every kernel is written in: xsimd batches for the instruction set being compiled, and the few primitives that
// xsimd 8.1 lacks. All of it lives in a namespace named after that set, so no two builds share a symbol.
//
// Never initialise a batch with braces: xsimd 8.1 takes {0} for a list of all its lanes and reads past it.
//
// Each primitives_*.h defines:
//   widen_u8, _i8, _u16, _i16 (p)       one integer a lane, reading exactly that many
//   widen_octets(row, i)                lanes i... of the signed bytes in row(0), row(1), ..., eight to a uint64
//   load_parts(p, stride)               16-byte part k of the batch comes from p + k * stride
//   shuffle_bytes(parts, pattern)       picks bytes within each part; 0x80 gives 0
//   interleave_low, _high (a, b)        within each part
//   load_halves(p), half_at(p)          float16: one a lane, or one in every lane
//   low_doubles, high_doubles, narrow   between one batch of floats and two of doubles
//   multiply_add(a, b, c)               fused where the set can: only for sums, never for a decoded value
//   add_pair_products(a, b)             of 16-bit lanes, into 32 bits
//   add_byte_products(a, b)             of unsigned and signed bytes, into 16 bits, which each pair must fit
//   count_where(counter, mask)          the counter's lanes add up to the number of lanes set so far
//   count_equal_bytes(counter, a, b)    the same with a counter in each byte
//   and_or(a, b, c)                     a & (b | c), which g++ 12 does not make one instruction
//   lane_bits(mask)                     bit i is set where lane i is
//   look_up16(codes, table)             for codes from 0 to 15
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <utility>

#include <xsimd/xsimd.hpp>

#include "kernels/dispatch.h"

#if defined(__aarch64__)
#define WEIGHBRIDGE_ISA simd_neon
#define WEIGHBRIDGE_TARGET xsimd::neon64, Isa::Neon
#define WEIGHBRIDGE_PRIMITIVES "kernels/simd/primitives_neon.h"
#elif defined(__AVX512BW__)
#define WEIGHBRIDGE_ISA simd_avx512
#define WEIGHBRIDGE_TARGET xsimd::avx512bw, Isa::Avx512
#define WEIGHBRIDGE_PRIMITIVES "kernels/simd/primitives_avx512.h"
#elif defined(__AVX2__)
#define WEIGHBRIDGE_ISA simd_avx2
#define WEIGHBRIDGE_TARGET xsimd::avx2, Isa::Avx2
#define WEIGHBRIDGE_PRIMITIVES "kernels/simd/primitives_avx2.h"
#else
#define WEIGHBRIDGE_ISA simd_sse42
#define WEIGHBRIDGE_TARGET xsimd::sse4_2, Isa::Sse42
#define WEIGHBRIDGE_PRIMITIVES "kernels/simd/primitives_sse42.h"
#endif

namespace weighbridge {
inline namespace WEIGHBRIDGE_ISA {

template <class Architecture, Isa kSet>
struct Target {
  using Arch = Architecture;
  static constexpr Isa kIsa = kSet;
};
inline constexpr Isa kIsa = Target<WEIGHBRIDGE_TARGET>::kIsa;

template <class T>
using Batch = xsimd::batch<T, Target<WEIGHBRIDGE_TARGET>::Arch>;
template <class T>
using Mask = typename Batch<T>::batch_bool_type;
using Floats = Batch<float>;
using Doubles = Batch<double>;
using Ints = Batch<std::int32_t>;
using Shorts = Batch<std::int16_t>;
using Chars = Batch<std::int8_t>;
using Byte = std::uint8_t;

inline constexpr int kLanes = Floats::size;

template <class T>
inline T read(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
inline Batch<T> load(const void* from) {
  return read<typename Batch<T>::register_type>(from);
}

template <class T>
inline void store(Batch<T> values, void* to) {
  const typename Batch<T>::register_type raw = values;
  std::memcpy(to, &raw, sizeof raw);
}

// The same bits as lanes of type To.
template <class To, class From>
inline Batch<To> bits_as(Batch<From> values) {
  const typename Batch<From>::register_type raw = values;
  return load<To>(&raw);
}

inline Ints shift_right_unsigned(Ints values, int bits) {
  return bits_as<std::int32_t>(bits_as<std::uint32_t>(values) >> bits);
}

}  // namespace WEIGHBRIDGE_ISA
}  // namespace weighbridge

#include "kernels/simd/small_float.h"
#include WEIGHBRIDGE_PRIMITIVES

namespace weighbridge {
inline namespace WEIGHBRIDGE_ISA {

template <class T, std::size_t kSize>
using Vector [[gnu::vector_size(kSize * sizeof(T))]] = T;

// Combines each lane of the lower half with one of the upper, until one is left.
template <class Lanes, class Combine, std::size_t... kLane>
inline auto fold_halves(Lanes lanes, const Combine& combine, std::index_sequence<kLane...> /*lower_half*/) {
  constexpr std::size_t kHalf = sizeof...(kLane);
  if constexpr (kHalf == 1) {
    return combine(lanes[0], lanes[1]);
  } else {
    return fold_halves(combine(__builtin_shufflevector(lanes, lanes, kLane...),
                               __builtin_shufflevector(lanes, lanes, (kHalf + kLane)...)),
                       combine, std::make_index_sequence<kHalf / 2>());
  }
}

template <class T, class Combine>
inline T fold_lanes(Batch<T> values, const Combine& combine) {
  const typename Batch<T>::register_type raw = values;
  return static_cast<T>(
      fold_halves(read<Vector<T, Batch<T>::size>>(&raw), combine, std::make_index_sequence<Batch<T>::size / 2>()));
}

template <class T>
inline T lowest_lane(Batch<T> values) {
  return fold_lanes(values, [](auto a, auto b) { return a < b ? a : b; });
}

template <class T>
inline T highest_lane(Batch<T> values) {
  return fold_lanes(values, [](auto a, auto b) { return a > b ? a : b; });
}

template <class T>
inline T lane_sum(Batch<T> values) {
  return fold_lanes(values, [](auto a, auto b) { return a + b; });
}

// Divides by a multiplication, which is exact while the product of the two numbers is below 2^32.
class Divisor {
 public:
  explicit Divisor(std::uint64_t divisor) : inverse_((std::uint64_t{1} << 32) / divisor + 1) {}
  std::size_t quotient(std::uint64_t number) const { return number * inverse_ >> 32; }

 private:
  std::uint64_t inverse_;
};

// Four batches.
struct Quad {
  Floats batch[4];
};

// Word k of kLanes records that lie `stride` bytes apart becomes batch k, with record i in lane i.
inline Quad load_transposed(const void* first, std::size_t stride) {
  const auto records = [&](std::size_t k) {
    return load_parts(static_cast<const Byte*>(first) + k * stride, 4 * stride);
  };
  const Floats even_low = interleave_low(records(0), records(2));
  const Floats even_high = interleave_high(records(0), records(2));
  const Floats odd_low = interleave_low(records(1), records(3));
  const Floats odd_high = interleave_high(records(1), records(3));
  return {{interleave_low(even_low, odd_low), interleave_high(even_low, odd_low), interleave_low(even_high, odd_high),
           interleave_high(even_high, odd_high)}};
}

// False for NaN too.
template <class T>
inline Mask<T> is_finite(Batch<T> values) {
  return xsimd::abs(values) < Batch<T>(std::numeric_limits<T>::infinity());
}

// The first `count` lanes from memory and `padding` in the others. Nothing more is read.
template <class T>
inline Batch<T> load_first(const T* from, std::size_t count, T padding) {
  T lanes[Batch<T>::size];
  for (std::size_t i = 0; i < Batch<T>::size; ++i) lanes[i] = i < count ? read<T>(from + i) : padding;
  return load<T>(lanes);
}

// Calls visit(batch) over `values`, the last batch filled up with `padding`. Returns how many lanes were padding.
template <class T, class Visit>
inline std::size_t for_each_batch(const T* values, std::size_t count, T padding, const Visit& visit) {
  constexpr std::size_t kSize = Batch<T>::size;
  std::size_t done = 0;
  for (; done + 2 * kSize <= count; done += 2 * kSize) {
    visit(load<T>(values + done));
    visit(load<T>(values + done + kSize));
  }
  for (; done < count; done += kSize) {
    visit(done + kSize <= count ? load<T>(values + done) : load_first(values + done, count - done, padding));
  }
  return done - count;
}

// Calls visit(Doubles) for the batch, or for each half of a batch of floats.
template <class Visit>
inline void as_doubles(Floats values, const Visit& visit) {
  visit(low_doubles(values));
  visit(high_doubles(values));
}
template <class Visit>
inline void as_doubles(Doubles values, const Visit& visit) {
  visit(values);
}

}  // namespace WEIGHBRIDGE_ISA
}  // namespace weighbridge
