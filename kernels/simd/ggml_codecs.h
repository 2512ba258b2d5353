// ggml's block types that compute their values from small integers. Offsets are in bytes from the block's start.
// Products are formed in ggml's order, so the values have the same bits.
#pragma once

#include "kernels/simd/plain_codecs.h"

namespace weighbridge {
inline namespace WEIGHBRIDGE_ISA {

template <int kBlockValues, std::size_t kBlockBytes, std::int16_t kFirstHalf = 0, std::int16_t kSecondHalf = -1>
struct GgmlBlock {
  static constexpr int kValues = kBlockValues;
  static constexpr std::size_t kBytes = kBlockBytes;
  static constexpr std::size_t kSlack = 0;
  static constexpr std::int16_t kHalves[2] = {kFirstHalf, kSecondHalf};
};

// Elements i... of runs of `width` bytes, each of which holds its low nibbles first and then its high ones.
inline Ints nibbles(const Byte* p, int i, int width) {
  const Ints bytes = widen_u8(p + i / (2 * width) * width + i % width);
  return i / width % 2 == 0 ? bytes & Ints(15) : bytes >> 4;
}
inline int nibble(const Byte* p, int i, int width) {
  return p[i / (2 * width) * width + i % width] >> (i / width % 2 * 4) & 15;
}

// Runs of 32 bytes, each holding four runs of two-bit fields.
inline Ints two_bits(const Byte* p, int s, int i) { return (widen_u8(p + s / 4 * 32 + i) >> (s % 4 * 2)) & Ints(3); }

// Bit s of each of 32 bytes.
inline Ints bit_plane(const Byte* p, int s, int i) { return (widen_u8(p + i) >> s) & Ints(1); }

// `worth` in each lane whose bit of the word at p is set, starting at bit i.
inline Ints word_bits(const Byte* p, int i, int worth) {
  static constexpr std::int32_t kBits[16] = {1,   2,   4,    8,    16,   32,   64,    128,
                                             256, 512, 1024, 2048, 4096, 8192, 16384, 32768};
  const Ints bits = Ints(static_cast<std::int32_t>(read<std::uint32_t>(p) >> i)) & load<std::int32_t>(kBits);
  return xsimd::select(bits == Ints(0), Ints(0), Ints(worth));
}

inline Floats times(Floats scale, int factor) { return scale * Floats(static_cast<float>(factor)); }

inline Lanes centred(Ints code, int centre, Floats scale) {
  return {scale * xsimd::to_float(code - Ints(centre)), code, scale};
}
inline Lanes with_minimum(Ints code, Floats scale, Floats minimum) {
  return {scale * xsimd::to_float(code) + minimum, code, scale};
}
inline Lanes from_table(Ints code, const float* table, Floats scale) {
  return {scale * look_up16(code, table), code, scale};
}

inline constexpr float kNibbleValues[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

// value_of(code) for codes below 16. With 16 lanes it is quicker to work out all the values once and look them up.
template <class ValueOf>
inline Lanes of_nibble(Ints code, Floats scale, const ValueOf& value_of) {
  if constexpr (kLanes == 16) {
    float table[16];
    store(value_of(load<float>(kNibbleValues)), table);
    return {look_up16(code, table), code, scale};
  }
  return {value_of(xsimd::to_float(code)), code, scale};
}

struct Q4_0 : GgmlBlock<32, 18> {
  static auto group(const Byte* b, int /*s*/) {
    return [b, d = half_at(b)](int i) {
      return of_nibble(nibbles(b + 2, i, 16), d, [&](Floats code) { return d * (code - Floats(8.0F)); });
    };
  }
};

struct Q4_1 : GgmlBlock<32, 20, 0, 2> {
  static auto group(const Byte* b, int /*s*/) {
    return [b, d = half_at(b), m = half_at(b + 2)](int i) {
      return of_nibble(nibbles(b + 4, i, 16), d, [&](Floats code) { return d * code + m; });
    };
  }
};

struct Q5_0 : GgmlBlock<32, 22> {
  static auto group(const Byte* b, int /*s*/) {
    return [b, d = half_at(b)](int i) { return centred(nibbles(b + 6, i, 16) | word_bits(b + 2, i, 16), 16, d); };
  }
};

struct Q5_1 : GgmlBlock<32, 24, 0, 2> {
  static auto group(const Byte* b, int /*s*/) {
    return [b, d = half_at(b), m = half_at(b + 2)](int i) {
      return with_minimum(nibbles(b + 8, i, 16) | word_bits(b + 4, i, 16), d, m);
    };
  }
};

// q8_1 has a cached sum after its scale.
template <std::size_t kCodesAt>
struct Q8 : GgmlBlock<32, kCodesAt + 32> {
  static auto group(const Byte* b, int /*s*/) {
    return [b, d = half_at(b)](int i) { return centred(widen_i8(b + kCodesAt + i), 0, d); };
  }
};

struct Q2_K : GgmlBlock<256, 84, 80, 82> {
  static auto group(const Byte* b, int s) {
    return [b, s](int i) {
      const int factors = b[2 * s + i / 16];
      return with_minimum(two_bits(b + 16, s, i), times(half_at(b + 80), factors & 15),
                          -times(half_at(b + 82), factors >> 4));
    };
  }
};

struct Q3_K : GgmlBlock<256, 110, 108> {
  static auto group(const Byte* b, int s) {
    return [b, s](int i) {
      const int g = 2 * s + i / 16;
      const int factor = nibble(b + 96, g, 8) + 16 * (b[104 + g % 4] >> (g / 4 * 2) & 3) - 32;
      return centred(two_bits(b + 32, s, i) | (bit_plane(b, s, i) << 2), 4, times(half_at(b + 108), factor));
    };
  }
};

// A block whose 16 scales and minima have been worked out together.
struct Factors {
  const Byte* bytes;
  float factors[16];

  template <class FactorsFrom>
  Factors(const Byte* block, const FactorsFrom& factors_from) : bytes(block) {
    for (int i = 0; i < 16; i += kLanes) store(factors_from(i), factors + i);
    // They are to be broadcast from memory, which is free, and not shuffled out of the register.
    asm("" : "+m"(factors));
  }
};

// q4_k and q5_k: eight scales and eight minima of six bits, in twelve bytes. q5_k has a plane of fifth bits.
template <bool kHasFifthBit>
struct Q45_K : GgmlBlock<256, kHasFifthBit ? 176 : 144, 0, 2> {
  static constexpr std::size_t kNibblesAt = kHasFifthBit ? 48 : 16;

  // The first or the last four of the scales (row 0) or minima (row 1), from that row's word and the third.
  template <class Word>
  static Word six_bits(Word own, Word third, int row, int half) {
    return half == 0 ? own & Word(0x3F3F3F3F) : (third >> (4 * row) & Word(0x0F0F0F0F)) | (own >> 2 & Word(0x30303030));
  }

  static Factors open(const Byte* b) {
    const auto factors = [b](int row) {
      const auto four = [&](int half) {
        return six_bits(read<std::uint32_t>(b + 4 + 4 * row), read<std::uint32_t>(b + 12), row, half);
      };
      return four(0) | std::uint64_t{four(1)} << 32;
    };
    return {b, [&](int i) {
              const Floats units =
                  xsimd::select(load<float>(kNibbleValues + i) < Floats(8.0F), half_at(b), half_at(b + 2));
              return units * xsimd::to_float(widen_octets(factors, i));
            }};
  }

  static auto group(const Factors& block, int s) {
    return [b = block.bytes, s, d = Floats(block.factors[s]), m = Floats(block.factors[8 + s])](int i) {
      const Ints low = nibbles(b + kNibblesAt, 32 * s + i, 32);
      if constexpr (kHasFifthBit) return with_minimum(low | (bit_plane(b + 16, s, i) << 4), d, -m);
      return of_nibble(low, d, [&](Floats code) { return d * code - m; });
    };
  }
};

struct Q6_K : GgmlBlock<256, 210, 208> {
  static Factors open(const Byte* b) {
    return {b, [b](int i) { return half_at(b + 208) * xsimd::to_float(widen_i8(b + 192 + i)); }};
  }

  static auto group(const Factors& block, int s) {
    return [&block, s](int i) {
      const Ints code = nibbles(block.bytes, 32 * s + i, 64) | (two_bits(block.bytes + 128, s, i) << 4);
      return centred(code, 32, Floats(block.factors[2 * s + i / 16]));
    };
  }
};

struct Q8_K : GgmlBlock<256, 292, -1> {
  static auto group(const Byte* b, int s) {
    return [b, s](int i) { return centred(widen_i8(b + 4 + 32 * s + i), 0, Floats(read<float>(b))); };
  }
};

inline constexpr float kNonLinear[16] = {-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113};

struct Iq4Nl : GgmlBlock<32, 18> {
  static auto group(const Byte* b, int /*s*/) {
    return [b, d = half_at(b)](int i) { return from_table(nibbles(b + 2, i, 16), kNonLinear, d); };
  }
};

struct Iq4Xs : GgmlBlock<256, 136> {
  static auto group(const Byte* b, int s) {
    const int factor = nibble(b + 4, s, 1) + 16 * (read<std::uint16_t>(b + 2) >> (2 * s) & 3) - 32;
    return [b, s, d = times(half_at(b), factor)](int i) {
      return from_table(nibbles(b + 8 + 16 * s, i, 16), kNonLinear, d);
    };
  }
};

// Five base-3 digits to a byte, as a fraction of 256: multiplying by 3^n brings digit n to the top.
struct Tq1_0 : GgmlBlock<256, 54, 52> {
  static auto group(const Byte* b, int s) {
    return [b, s](int i) {
      static constexpr std::int32_t kPowers[5] = {1, 3, 9, 27, 81};
      static constexpr std::int32_t kLastPowers[16] = {1, 1, 1, 1, 3, 3, 3, 3, 9, 9, 9, 9, 27, 27, 27, 27};
      const int at = 32 * s + i;
      const auto last_bytes = [b](int /*row*/) { return read<std::uint32_t>(b + 48) * std::uint64_t{0x100000001}; };
      const Ints shifted = at < 160   ? widen_u8(b + i) * Ints(kPowers[s % 5])
                           : at < 240 ? widen_u8(b + 32 + i % 16) * Ints(kPowers[at / 16 % 5])
                                      : widen_octets(last_bytes, i) * load<std::int32_t>(kLastPowers + i % 16);
      return centred(((shifted & Ints(255)) * Ints(3)) >> 8, 1, half_at(b + 52));
    };
  }
};

struct Tq2_0 : GgmlBlock<256, 66, 64> {
  static auto group(const Byte* b, int s) {
    return [b, s](int i) { return centred(two_bits(b, s, i), 1, half_at(b + 64)); };
  }
};

// ggml gives the scale byte 255 no special meaning. Its 2^128 is no float32, so half of it meets doubled values.
struct Mxfp4 : GgmlBlock<32, 17, -1> {
  static auto group(const Byte* b, int /*s*/) {
    static constexpr float kDoubled[16] = {0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12};
    const Floats half_scale = bits_as<float>(Ints(b[0] < 2 ? 0x00200000 << b[0] : (b[0] - 1) << 23));
    return [b, half_scale](int i) {
      Lanes lanes = from_table(nibbles(b + 1, i, 16), kDoubled, half_scale);
      lanes.scale += half_scale;
      return lanes;
    };
  }
};

struct Nvfp4 : GgmlBlock<64, 36, -1> {
  static auto group(const Byte* b, int s) {
    return [b, s](int i) {
      const int g = 2 * s + i / 16;
      const Floats d = small_float<4, 3, 7, Specials::None>(Ints(b[g] == 0x7F ? 0 : b[g] & 0x7F));
      const auto row = [&](int e) { return read<std::uint64_t>(b + 4 + 8 * g) >> (e % 2 * 4) & 0x0F0F0F0F0F0F0F0F; };
      return from_table(widen_octets(row, i), kE2m1, d);
    };
  }
};

struct Q1_0 : GgmlBlock<128, 18> {
  static auto group(const Byte* b, int s) {
    return [b, s](int i) {
      const Ints bit = word_bits(b + 2 + 4 * s, i, 1);
      return Lanes{centred(bit + bit, 1, half_at(b)).value, bit, half_at(b)};
    };
  }
};

struct Q2_0 : GgmlBlock<64, 18> {
  static auto group(const Byte* b, int s) {
    // The 16 bytes of codes are one load, in which the second group starts 8 bytes on.
    return [b, s](int i) {
      static constexpr FieldPattern<2, LowFirst> kPattern;
      Byte pattern[4 * kLanes];
      store(load<std::int32_t>(kPattern.bytes + 4 * i) + Ints((8 * s + i / 16 * 4) << 24), pattern);
      const Ints top = shuffle_bytes(load_parts(b + 2, 0), pattern) * load<std::int32_t>(kPattern.factors + i);
      return centred(shift_right_unsigned(top, 30), 1, half_at(b));
    };
  }
};

}  // namespace WEIGHBRIDGE_ISA
}  // namespace weighbridge
