// The quick pass for the block types that hold most of a usual model. Each lane takes a block of its own. The codes of
// a group that shares a scale are summed as bytes, and only those sums are scaled.
#pragma once

#include "kernels/simd/ggml_codecs.h"
#include "kernels/simd/quick_sums.h"

namespace weighbridge {
inline namespace WEIGHBRIDGE_ISA {

using Words = Batch<std::uint32_t>;

// The same place in kLanes blocks.
template <class Codec>
struct Across {
  const Byte* first;

  // Of the 16 bytes at `offset`.
  Words word(std::size_t offset, int k) const {
    return bits_as<std::uint32_t>(load_transposed(first + offset, Codec::kBytes).batch[k]);
  }
  // Bytes 4k to 4k + 3 from `offset` on.
  Words bytes(std::size_t offset, int k) const { return word(offset + k / 4 * 16, k % 4); }
};

inline Words byte_fields(Words bytes, int shift, int bits) {
  return (bytes >> shift) & Words(0x01010101U * ((1 << bits) - 1));
}
inline Floats byte_value(Words bytes, int k) {
  return xsimd::to_float(bits_as<std::int32_t>(bytes << (24 - 8 * k)) >> 24);
}
inline Floats low_half(Words words) {
  return small_float<5, 10, 15, Specials::Ieee>(bits_as<std::int32_t>(words & Words(0xFFFF)));
}

// The least or the greatest of each lane's four bytes.
template <class Pick>
inline Ints extreme_byte(Chars bytes, const Pick& pick) {
  for (const int shift : {16, 8}) bytes = pick(bytes, bits_as<std::int8_t>(bits_as<std::int32_t>(bytes) << shift));
  return bits_as<std::int32_t>(bytes) >> 24;
}

// Values are scale * (code - kCentre), or scale * code + offset where there is one. Codes of 8 bits are signed.
template <int kValues, int kBits, int kCentre, bool kHasOffset = false>
class Group {
 public:
  // codes_at(k) has codes 4k to 4k + 3, in any order.
  template <class CodesAt>
  explicit Group(const CodesAt& codes_at) {
#pragma GCC unroll 8
    for (int k = 0; k < kWords; ++k) codes_[k] = bits_as<std::int8_t>(codes_at(k));
  }

  // One term.
  void add_to(QuickSums& sums, Floats scale, Floats offset = Floats(0.0F)) const {
    const auto value_of = [&](Ints code) {
      const Floats scaled = scale * xsimd::to_float(code - Ints(kCentre));
      return kHasOffset ? scaled + offset : scaled;
    };
    const Ints least = extreme([](Chars a, Chars b) { return xsimd::min(a, b); });
    const Floats first = value_of(least);
    sums.widen_range(first, value_of(extreme([](Chars a, Chars b) { return xsimd::max(a, b); })));

    // Both terms are positive and the integers exact, so an offset that cancels the codes costs no digits.
    const Floats total = xsimd::to_float(code_sum());
    const Floats mean_code = total * Floats(1.0F / kValues);
    const Floats spread = xsimd::to_float(code_squares()) - total * mean_code;
    const Floats mean = kHasOffset ? multiply_add(scale, mean_code - xsimd::to_float(least), first)
                                   : scale * (mean_code - Floats(float{kCentre}));
    const Floats sum = mean * Floats(float{kValues});
    sums.run_sum += sum;
    sums.run_squares[0] = multiply_add(scale * scale, spread, sums.run_squares[0]);
    sums.run_squares[1] = multiply_add(sum, mean, sums.run_squares[1]);
    add_zeros(sums.zeros, scale, offset);
  }

 private:
  static constexpr int kWords = kValues / 4;
  static_assert(kBits == 8 || kWords << kBits <= 256, "the sums of narrow codes must fit a byte");

  template <class Sum, class Combine>
  Sum folded(Sum start, const Combine& combine) const {
#pragma GCC unroll 8
    for (const Chars codes : codes_) start = combine(start, codes);
    return start;
  }

  template <class Pick>
  Ints extreme(const Pick& pick) const {
    return extreme_byte(folded(codes_[0], pick), pick);
  }

  Ints code_sum() const {
    if constexpr (kBits < 8) return lane_totals(folded(Chars(0), [](Chars sum, Chars codes) { return sum + codes; }));
    return lane_totals(
        folded(Shorts(0), [](Shorts sum, Chars codes) { return sum + add_byte_products(Chars(1), codes); }));
  }

  Ints code_squares() const {
    if constexpr (kBits == 8) return folded(Ints(0), [](Ints sum, Chars codes) { return sum + lane_squares(codes); });
    return lane_totals(
        folded(Shorts(0), [](Shorts sum, Chars codes) { return sum + add_byte_products(codes, codes); }));
  }

  void add_zeros(Ints& zeros, Floats scale, Floats offset) const {
    const Floats nothing(0.0F);
    const auto count = [&](Chars zero_code) {
      const Chars equal =
          folded(Chars(0), [&](Chars sum, Chars codes) { return count_equal_bytes(sum, codes, zero_code); });
      return xsimd::select(scale == nothing, bits_as<float>(Ints(kValues)), bits_as<float>(lane_totals(equal)));
    };
    if constexpr (kHasOffset) {
      // It is rare that any code cancels the offset exactly.
      const Floats quotient = xsimd::select(scale == nothing, nothing, xsimd::nearbyint(-offset / scale));
      const Floats code = xsimd::min(xsimd::max(quotient, nothing), Floats(float{(1 << kBits) - 1}));
      const Mask<float> cancels = scale * code + offset == nothing;
      if (!xsimd::any(cancels)) return;
      const Floats found = count(bits_as<std::int8_t>(xsimd::to_int(code) * Ints(0x01010101)));
      zeros += bits_as<std::int32_t>(xsimd::select(cancels, found, nothing));
    } else {
      zeros += bits_as<std::int32_t>(count(Chars(kCentre)));
    }
  }

  Chars codes_[kWords];
};

inline void add_groups(Across<Q4_0> blocks, QuickSums& sums) {
  Group<32, 4, 8>([&](int k) {
    return byte_fields(blocks.word(2, k / 2), k % 2 * 4, 4);
  }).add_to(sums, low_half(blocks.word(0, 0)));
}

inline void add_groups(Across<Q8<2>> blocks, QuickSums& sums) {
  Group<32, 8, 0>([&](int k) { return blocks.bytes(2, k); }).add_to(sums, low_half(blocks.word(0, 0)));
}

template <bool kHasFifthBit>
inline void add_groups(Across<Q45_K<kHasFifthBit>> blocks, QuickSums& sums) {
  using Codec = Q45_K<kHasFifthBit>;
  const Floats scale_unit = low_half(blocks.word(0, 0));
  const Floats minimum_unit = low_half(blocks.word(0, 0) >> 16);
#pragma GCC unroll 8
  for (int s = 0; s < 8; ++s) {
    const auto factor = [&](int row) {
      return byte_value(Codec::six_bits(blocks.word(0, 1 + row), blocks.word(0, 3), row, s / 4), s % 4);
    };
    Group<32, kHasFifthBit ? 5 : 4, 0, true>([&](int k) {
      const Words low = byte_fields(blocks.bytes(Codec::kNibblesAt + s / 2 * 32, k), s % 2 * 4, 4);
      return kHasFifthBit ? low | byte_fields(blocks.bytes(16, k), s, 1) << 4 : low;
    }).add_to(sums, scale_unit * factor(0), -(minimum_unit * factor(1)));
  }
}

inline void add_groups(Across<Q6_K> blocks, QuickSums& sums) {
  const Floats unit = low_half(blocks.word(194, 3) >> 16);
  Words factors[4];
  for (int k = 0; k < 4; ++k) factors[k] = blocks.word(192, k);
    // Four groups share 48 bytes: the same 16 columns of the four rows in one half of the block.
#pragma GCC unroll 1
  for (int part = 0; part < 4; ++part) {
    const int half = part / 2;
    const int column = part % 2 * 16;
#pragma GCC unroll 4
    for (int row = 0; row < 4; ++row) {
      Group<16, 6, 32>([&](int k) {
        return byte_fields(blocks.word(64 * half + row % 2 * 32 + column, k), row / 2 * 4, 4) |
               byte_fields(blocks.word(128 + 32 * half + column, k), 2 * row, 2) << 4;
      }).add_to(sums, unit * byte_value(factors[2 * half + row / 2], row % 2 * 2 + part % 2));
    }
  }
}

template <class Codec>
[[gnu::flatten]] void sum_groups(const std::byte* stored, std::size_t values, Sums& out) {
  constexpr std::size_t kMostGroups = Codec::kValues / 16;
  const std::size_t blocks = values / Codec::kValues;
  const auto* next = reinterpret_cast<const Byte*>(stored);
  QuickSums sums;
  sums.add_steps<kMostGroups>(blocks / kLanes, [&] {
    prefetch_after<kLanes * Codec::kBytes>(next);
    add_groups(Across<Codec>{next}, sums);
    next += kLanes * Codec::kBytes;
  });
  sums.add_decoded<Codec>(next, blocks % kLanes);
  sums.finish(out);
}

}  // namespace WEIGHBRIDGE_ISA
}  // namespace weighbridge
