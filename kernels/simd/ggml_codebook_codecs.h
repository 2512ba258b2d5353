// ggml's IQ block types, whose values are rows of a code book, eight at a time. The "code" of one value is the
// signed integer that its scale multiplies.
#pragma once

#include "kernels/ggml_codebooks.h"
#include "kernels/simd/ggml_codecs.h"

namespace weighbridge {
inline namespace WEIGHBRIDGE_ISA {

inline constexpr std::uint64_t kEachByte = 0x0101010101010101;

// Byte j of masks[m] is 0xFF when bit j of m is set. Seven stored signs imply the eighth: their number is even.
struct SignMasks {
  std::uint64_t of_eight[256]{};
  std::uint64_t of_seven[128]{};
  constexpr SignMasks() {
    for (unsigned signs = 0; signs < 256; ++signs) {
      for (unsigned j = 0; j < 8; ++j) of_eight[signs] |= std::uint64_t{(signs >> j & 1) * 0xFF} << (8 * j);
      if (std::popcount(signs) % 2 == 0) of_seven[signs % 128] = of_eight[signs];
    }
  }
};
inline constexpr SignMasks kSigns;

// No magnitude is zero, so the increment of a two's complement never carries into the next byte.
inline std::uint64_t with_signs(std::uint64_t magnitudes, std::uint64_t mask) {
  return (magnitudes ^ mask) + (mask & kEachByte);
}

inline Floats half_steps(const Byte* b, unsigned factor, float unit) {
  return half_at(b) * Floats(0.5F + static_cast<float>(factor)) * Floats(unit);
}

struct Iq2Xxs : GgmlBlock<256, 66> {
  static auto group(const Byte* b, int s) {
    const auto signs = read<std::uint32_t>(b + 6 + 8 * s);
    return [=, d = half_steps(b, signs >> 28, 0.25F)](int i) {
      const auto row = [&](int e) {
        return with_signs(kIq2xxsRows[b[2 + 8 * s + e]], kSigns.of_seven[signs >> (7 * e) & 127]);
      };
      return centred(widen_octets(row, i), 0, d);
    };
  }
};

struct Iq2Xs : GgmlBlock<256, 74> {
  static auto group(const Byte* b, int s) {
    return [b, s](int i) {
      const auto row = [&](int e) {
        const auto word = read<std::uint16_t>(b + 2 + 8 * s + 2 * e);
        return with_signs(kIq2xsRows[word & 511], kSigns.of_seven[word >> 9]);
      };
      return centred(widen_octets(row, i), 0, half_steps(b, nibble(b + 66 + s, i / 16, 1), 0.25F));
    };
  }
};

struct Iq2S : GgmlBlock<256, 82> {
  static auto group(const Byte* b, int s) {
    return [b, s](int i) {
      const auto row = [&](int e) {
        return with_signs(kIq2sRows[b[2 + 4 * s + e] + 256 * (b[66 + s] >> (2 * e) & 3)],
                          kSigns.of_eight[b[34 + 4 * s + e]]);
      };
      return centred(widen_octets(row, i), 0, half_steps(b, nibble(b + 74 + s, i / 16, 1), 0.25F));
    };
  }
};

inline std::uint64_t joined(std::uint32_t low, std::uint32_t high) { return low | std::uint64_t{high} << 32; }

struct Iq3Xxs : GgmlBlock<256, 98> {
  static auto group(const Byte* b, int s) {
    const auto signs = read<std::uint32_t>(b + 66 + 4 * s);
    return [=, d = half_steps(b, signs >> 28, 0.5F)](int i) {
      const auto row = [&](int e) {
        const Byte* index = b + 2 + 8 * s + 2 * e;
        return with_signs(joined(kIq3xxsRows[index[0]], kIq3xxsRows[index[1]]),
                          kSigns.of_seven[signs >> (7 * e) & 127]);
      };
      return centred(widen_octets(row, i), 0, d);
    };
  }
};

struct Iq3S : GgmlBlock<256, 110> {
  static auto group(const Byte* b, int s) {
    return [b, s, d = times(half_at(b), 1 + 2 * nibble(b + 106, s, 1))](int i) {
      const auto four = [&](int k) { return kIq3sRows[b[2 + 8 * s + k] + 256 * (b[66 + s] >> k & 1)]; };
      const auto row = [&](int e) {
        return with_signs(joined(four(2 * e), four(2 * e + 1)), kSigns.of_eight[b[74 + 4 * s + e]]);
      };
      return centred(widen_octets(row, i), 0, d);
    };
  }
};

// An iq1 value is -1, 0 or 1, moved by an eighth either way. In eighths, plus 9, it is a byte.
inline std::uint64_t iq1_row(unsigned index, bool is_lowered) {
  return kIq1sRows[index] * 8 + (2 * kEachByte & (std::uint64_t{is_lowered} - 1));
}
inline Lanes iq1_lanes(Ints eighths, Floats d, unsigned factor) {
  return centred(eighths - Ints(9), 0, times(d, static_cast<int>(1 + 2 * factor)) * Floats(0.125F));
}

struct Iq1S : GgmlBlock<256, 50> {
  static auto group(const Byte* b, int s) {
    return [b, s, word = unsigned{read<std::uint16_t>(b + 34 + 2 * s)}](int i) {
      const auto row = [&](int e) { return iq1_row(b[2 + 4 * s + e] + 256 * (word >> (3 * e) & 7), word >> 15 != 0); };
      return iq1_lanes(widen_octets(row, i), half_at(b), word >> 12 & 7);
    };
  }
};

struct Iq1M : GgmlBlock<256, 56, -1> {
  static auto group(const Byte* b, int s) {
    // The block's float16 scale is spread over the top nibbles of four words.
    const auto words = read<std::uint64_t>(b + 48);
    const auto half = static_cast<std::uint16_t>((words >> 12 & 0xF) | (words >> 24 & 0xF0) | (words >> 36 & 0xF00) |
                                                 (words >> 48 & 0xF000));
    return [=, d = half_at(reinterpret_cast<const Byte*>(&half))](int i) {
      const int g = 2 * s + i / 16;
      const auto row = [&](int e) {
        const auto high = static_cast<unsigned>(nibble(b + 32 + 2 * s, e, 1));
        return iq1_row(b[4 * s + e] + 256 * (high & 7), high >> 3 != 0);
      };
      return iq1_lanes(widen_octets(row, i), d, static_cast<unsigned>(words >> (g / 4 * 16 + g % 4 * 3) & 7));
    };
  }
};

}  // namespace WEIGHBRIDGE_ISA
}  // namespace weighbridge
