// The quick pass of moments.h: sums of values as they are decoded, which Measurement accepts where they are accurate.
#pragma once

#include "kernels/moments.h"
#include "kernels/simd/codec.h"

namespace weighbridge {
inline namespace WEIGHBRIDGE_ISA {

template <class Value, class Sum>
inline void fold_into(Sums& out, Batch<Value> lowest, Batch<Value> highest, Batch<Sum> sum, Batch<Sum> squares,
                      Ints zeros) {
  out.min = lowest_lane(lowest);
  out.max = highest_lane(highest);
  out.sum = lane_sum(sum);
  out.squares = lane_sum(squares);
  out.zeros = static_cast<std::uint32_t>(lane_sum(zeros));
}

// Terms go into float32 lanes, and at the end of each run into float64 ones.
struct QuickSums {
  // So many terms a lane keep the worst error of the mean under 1e-6.
  static constexpr std::size_t kRunTerms = 32;

  Floats lowest = Floats(std::numeric_limits<float>::infinity());
  Floats highest = Floats(-std::numeric_limits<float>::infinity());
  Ints zeros = Ints(0);
  Floats run_sum = Floats(0.0F);
  Floats run_squares[2] = {Floats(0.0F), Floats(0.0F)};
  Doubles sum = Doubles(0.0);
  Doubles squares = Doubles(0.0);

  void widen_range(Floats a, Floats b) {
    lowest = xsimd::min(lowest, xsimd::min(a, b));
    highest = xsimd::max(highest, xsimd::max(a, b));
  }

  // One term. The sums are of the values' distances from a pivot.
  void add_pair(Floats a, Floats b, Floats from_a, Floats from_b) {
    run_sum += from_a + from_b;
    run_squares[0] = multiply_add(from_a, from_a, run_squares[0]);
    run_squares[1] = multiply_add(from_b, from_b, run_squares[1]);
    widen_range(a, b);
    zeros = count_where(count_where(zeros, a == Floats(0.0F)), b == Floats(0.0F));
  }

  // Calls add_step() `steps` times. Each adds kTerms terms.
  template <std::size_t kTerms, class AddStep>
  void add_steps(std::size_t steps, const AddStep& add_step) {
    while (steps > 0) {
      const std::size_t run = steps < kRunTerms / kTerms ? steps : kRunTerms / kTerms;
      for (std::size_t done = 0; done < run; ++done) add_step();
      as_doubles(run_sum, [&](Doubles half) { sum += half; });
      as_doubles(run_squares[0] + run_squares[1], [&](Doubles half) { squares += half; });
      run_sum = run_squares[0] = run_squares[1] = Floats(0.0F);
      steps -= run;
    }
  }

  template <class Codec, bool kHasPivot = false>
  void add_decoded(const Byte* step, std::size_t steps, Floats pivot = Floats(0.0F)) {
    static_assert(Codec::kSlack == 0);
    add_steps<Codec::kValues / (2 * kLanes)>(steps, [&] {
      for_each_pair<Codec>(step, [&](const Lanes& a, const Lanes& b) {
        add_pair(a.value, b.value, kHasPivot ? a.value - pivot : a.value, kHasPivot ? b.value - pivot : b.value);
      });
      step += Codec::kBytes;
    });
  }

  void finish(Sums& out) const { fold_into(out, lowest, highest, sum, squares, zeros); }
};

// About zero, or about `out.pivot`.
template <class Codec, bool kHasPivot = false>
[[gnu::flatten]] void sum_blocks(const std::byte* blocks, std::size_t values, Sums& out) {
  QuickSums sums;
  sums.add_decoded<Codec, kHasPivot>(reinterpret_cast<const Byte*>(blocks), values / Codec::kValues,
                                     Floats(static_cast<float>(out.pivot)));
  sums.finish(out);
}

// The sum of the two or four numbers in each 32-bit lane.
inline Ints lane_totals(Shorts pairs) { return add_pair_products(pairs, Shorts(1)); }
inline Ints lane_totals(Chars unsigned_bytes) { return lane_totals(add_byte_products(unsigned_bytes, Chars(1))); }

// The same of the squares of signed bytes. Negated, even two squares of 128 fit 16 bits.
inline Ints lane_squares(Chars codes) {
  const Chars magnitudes = xsimd::abs(codes);
  return add_pair_products(add_byte_products(magnitudes, Chars(0) - magnitudes), Shorts(-1));
}

// Bytes are summed as integers, four times as many to an instruction, and exactly. Unsigned ones count as 128 less.
template <bool kSigned>
void sum_bytes(const std::byte* blocks, std::size_t values, Sums& out) {
  constexpr std::size_t kRunValues = 64 * Chars::size;  // As many as the narrow counters hold.
  constexpr int kShift = kSigned ? 0 : 128;
  const auto* in = reinterpret_cast<const Byte*>(blocks);
  const Chars zero_codes(static_cast<std::int8_t>(out.zero_code));
  Chars lowest(std::numeric_limits<std::int8_t>::max());
  Chars highest(std::numeric_limits<std::int8_t>::min());
  Ints sum(0);
  Ints squares(0);
  Ints zeros(0);
  for (std::size_t first = 0; first < values; first += kRunValues) {
    const std::size_t end = values - first < kRunValues ? values : first + kRunValues;
    Shorts run_sum(0);
    Chars run_zeros(0);
#pragma GCC unroll 2
    for (std::size_t i = first; i < end; i += Chars::size) {
      prefetch_after<1>(in + i);
      const Chars codes = load<std::int8_t>(in + i) ^ Chars(static_cast<std::int8_t>(kShift));
      run_sum += add_byte_products(Chars(1), codes);
      squares += lane_squares(codes);
      lowest = xsimd::min(lowest, codes);
      highest = xsimd::max(highest, codes);
      run_zeros = count_equal_bytes(run_zeros, codes, zero_codes);
    }
    sum += lane_totals(run_sum);
    zeros += lane_totals(run_zeros);
  }
  fold_into(out, lowest, highest, sum, squares, zeros);
}

}  // namespace WEIGHBRIDGE_ISA
}  // namespace weighbridge
