// Integers and floats that are stored one after another, with no scales among them.
#pragma once

#include "kernels/simd/codec.h"

namespace weighbridge {
inline namespace WEIGHBRIDGE_ISA {

// Where value i of a bit string starts.
struct LowFirst {
  static constexpr int position(int i) { return i; }
};
struct HighFirst {
  static constexpr int position(int i) { return i ^ 1; }
};
struct Interleaved {
  static constexpr int position(int i) { return i / 8 * 8 + i % 8 / 2 + i % 2 * 4; }
};

// Moves each of 32 fields to the top of a lane: a byte shuffle, then a multiplication, since SSE cannot shift by lane.
template <int kBits, class Order>
struct FieldPattern {
  Byte bytes[4 * kGroupValues]{};
  std::int32_t factors[kGroupValues]{};

  static constexpr int first_byte(int i) { return kBits > 8 ? i / 4 * 4 * kBits / 8 : i / 16 * 2 * kBits; }

  constexpr FieldPattern() {
    for (int i = 0; i < kGroupValues; ++i) {
      const int bit = Order::position(i) * kBits;
      const int last = (bit + kBits - 1) / 8;
      for (int k = 0; k < 4; ++k) {
        const int source = last - 3 + k;
        bytes[4 * i + k] = static_cast<Byte>(source < bit / 8 ? 0x80 : source - first_byte(i));
      }
      factors[i] = 1 << (8 * (last + 1) - bit - kBits);
    }
  }
};

// Fields i... of a group, which are of fewer than 8 bits, or of 24.
template <int kBits, bool kSigned, class Order = LowFirst>
inline Ints load_fields(const Byte* group, int i) {
  using Pattern = FieldPattern<kBits, Order>;
  static constexpr Pattern kPattern;
  const Floats parts = load_parts(group + Pattern::first_byte(i), kBits > 8 ? kBits / 2 : 0);
  Ints top = shuffle_bytes(parts, kPattern.bytes + 4 * i);
  if constexpr (kBits < 8) top *= load<std::int32_t>(kPattern.factors + i);
  return kSigned ? top >> (32 - kBits) : shift_right_unsigned(top, 32 - kBits);
}

template <int kBits, bool kSigned, class Order = LowFirst>
inline Ints load_integers(const Byte* group, int i) {
  if constexpr (kBits == 8) {
    return kSigned ? widen_i8(group + i) : widen_u8(group + i);
  } else if constexpr (kBits == 16) {
    return kSigned ? widen_i16(group + 2 * i) : widen_u16(group + 2 * i);
  } else if constexpr (kBits == 32) {
    return load<std::int32_t>(group + 4 * i);
  } else {
    return load_fields<kBits, kSigned, Order>(group, i);
  }
}

// kConvert turns the codes of kBits each into values.
template <int kBits, Floats (*kConvert)(Ints), bool kSigned = false, class Order = LowFirst>
struct Plain {
  static constexpr int kValues = kGroupValues;
  static constexpr std::size_t kBytes = 4 * kBits;
  static constexpr std::size_t kSlack = kBits == 8 || kBits == 16 || kBits == 32 ? 0 : 16;
  static auto group(const Byte* step, int /*s*/) {
    return [step](int i) { return Lanes{kConvert(load_integers<kBits, kSigned, Order>(step, i))}; };
  }
};

struct Float16 {
  static constexpr int kValues = kGroupValues;
  static constexpr std::size_t kBytes = 64;
  static constexpr std::size_t kSlack = 0;
  static auto group(const Byte* step, int /*s*/) {
    return [step](int i) { return Lanes{load_halves(step + 2 * i)}; };
  }
};

// For sums, where order does not matter: the odd and the even values of a batch need no widening.
struct Bfloat16Unordered {
  static constexpr int kValues = kGroupValues;
  static constexpr std::size_t kBytes = 64;
  static constexpr std::size_t kSlack = 0;
  static auto group(const Byte* step, int /*s*/) {
    return [step](int i) {
      const Ints pairs = load<std::int32_t>(step + i / (2 * kLanes) * 4 * kLanes);
      return Lanes{bits_as<float>(i / kLanes % 2 == 0 ? pairs << 16 : pairs & Ints(-0x10000))};
    };
  }
};

inline Floats as_integer(Ints codes) { return xsimd::to_float(codes); }
inline Floats as_bool(Ints codes) { return xsimd::to_float(xsimd::min(codes, Ints(1))); }
inline Floats as_float32(Ints codes) { return bits_as<float>(codes); }
inline Floats as_bfloat16(Ints codes) { return bits_as<float>(codes << 16); }

inline constexpr float kE2m1[16] = {0.0F, 0.5F, 1, 1.5F, 2, 3, 4, 6, -0.0F, -0.5F, -1, -1.5F, -2, -3, -4, -6};
inline Floats as_e2m1(Ints codes) { return look_up16(codes, kE2m1); }

// 2^(code - 127), of which the lowest is subnormal; 255 is NaN.
inline Floats as_e8m0(Ints codes) {
  const Ints bits = xsimd::max(codes << 23, Ints(0x00400000));
  return bits_as<float>(xsimd::select(codes == Ints(255), Ints(0x7FC00000), bits));
}

// Integers of 4 or 6 bytes become float64 by being laid into the mantissa of 2^52.
template <int kWidth, bool kSigned>
struct WideInteger {
  static constexpr std::size_t kValues = 16;
  static constexpr std::size_t kBytes = kValues * kWidth;
  static constexpr std::size_t kSlack = 8;

  struct Pattern {
    Byte bytes[sizeof(Doubles)]{};
    constexpr Pattern() {
      for (std::size_t k = 0; k < sizeof bytes; ++k) bytes[k] = k % 8 < kWidth ? k / 8 % 2 * kWidth + k % 8 : 0x80;
    }
  };

  // Calls take(Doubles) for the values of one step, and reads up to kSlack bytes past it.
  template <class Take>
  static void for_each_batch(const Byte* step, const Take& take) {
    static constexpr Pattern kPattern;
    constexpr double kOrigin = 0x1p52 + (kSigned ? static_cast<double>(1LL << (8 * kWidth - 1)) : 0.0);
    prefetch_after<kBytes>(step);
#pragma GCC unroll 8
    for (std::size_t i = 0; i < kValues; i += Doubles::size) {
      const Ints codes = shuffle_bytes(load_parts(step + i * kWidth, 2 * kWidth), kPattern.bytes);
      take(bits_as<double>(codes ^ bits_as<std::int32_t>(Doubles(kOrigin))) - Doubles(kOrigin));
    }
  }

  [[gnu::flatten, gnu::noinline]] static void decode_steps(const Byte* in, std::size_t steps, double* out) {
    for (; steps > 0; --steps, in += kBytes) {
      for_each_batch(in, [&](Doubles values) {
        store(values, out);
        out += Doubles::size;
      });
    }
  }

  static void decode(const std::byte* blocks, std::size_t count, void* out) {
    decode_padded<double, kValues, kBytes, kSlack>(reinterpret_cast<const Byte*>(blocks), count * kWidth, count,
                                                   static_cast<double*>(out), decode_steps);
  }
};

inline void copy_64_bits(const std::byte* blocks, std::size_t count, void* out) {
  const auto* in = reinterpret_cast<const Byte*>(blocks);
  for (std::size_t line = 0; line < 8 * count; line += 64) prefetch_after<1>(in + line);
  if (count > 0) std::memcpy(out, blocks, 8 * count);
}

}  // namespace WEIGHBRIDGE_ISA
}  // namespace weighbridge
