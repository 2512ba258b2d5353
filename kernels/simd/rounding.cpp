// From a value and the factors of its cell to a code, and back to the real value.
#include "kernels/simd/error_sums.h"
#include "kernels/simd/float_rounding.h"

namespace weighbridge {
namespace {

template <class T>
struct Rounded {
  Batch<T> code;
  Batch<T> real;
  Mask<T> clipped;
};

template <class T>
Batch<T> round_ties(Batch<T> values, RoundMode mode) {
  const Batch<T> even = xsimd::nearbyint(values);
  if (mode == RoundMode::ToEven) return even;
  const Batch<T> half = all<T>(0.5);
  const Batch<T> tie = values + (mode == RoundMode::Up ? half : with_sign_of(half, values));
  return xsimd::select(xsimd::abs(values - even) == half, tie, even);
}

// Symmetric, Asymmetric, FixPoint, Q4_0 and Q8_0. NaN gets the code of zero.
template <class T, Rule kRule>
class IntegerRule {
 public:
  explicit IntegerRule(const Quantizer& quantizer)
      : lowest_(all<T>(quantizer.lowest)),
        highest_(all<T>(quantizer.highest)),
        mode_(quantizer.mode),
        is_wide_(std::is_same_v<T, double> && quantizer.is_wide()) {}

  Rounded<T> operator()(Batch<T> x, Batch<T> scale, Batch<T> term) const {
    const Batch<T> nearest = nearest_code(x, scale, term);
    const Batch<T> code = clamped(nearest, lowest_, highest_);
    const Batch<T> steps = kRule == Rule::Asymmetric ? code - term : kRule == Rule::Q4_0 ? code - all<T>(8) : code;
    return {code, is_wide_ ? steps * scale : single(steps * scale), code != nearest};
  }

 private:
  Batch<T> nearest_code(Batch<T> x, Batch<T> scale, Batch<T> term) const {
    if constexpr (kRule == Rule::Q4_0 || kRule == Rule::Q8_0) {
      const Batch<T> steps = without_nan(single(single(x) * term));
      return kRule == Rule::Q8_0 ? round_ties(steps, RoundMode::AwayFromZero)
                                 : xsimd::floor(single(steps + all<T>(8.5)));
    } else {
      const Batch<T> steps = round_ties(without_nan(x) / scale, kRule == Rule::FixPoint ? mode_ : RoundMode::ToEven);
      return kRule == Rule::Asymmetric ? steps + term : steps;
    }
  }

  Batch<T> lowest_;
  Batch<T> highest_;
  RoundMode mode_;
  bool is_wide_;
};

// Cast, ScaledFloat and Mxfp4.
template <class T, Rule kRule>
class FloatRule {
 public:
  explicit FloatRule(const Quantizer& quantizer) : cast_(quantizer.format) {}

  Rounded<T> operator()(Batch<T> x, Batch<T> scale, Batch<T> /*term*/) const {
    if constexpr (kRule == Rule::Cast) {
      return {cast_(x), cast_(x), is_finite(x) & (cast_.round(xsimd::abs(x)) > cast_.largest)};
    } else {
      const Batch<T> steps = (kRule == Rule::Mxfp4 ? without_nan(x) : x) / scale;
      const Batch<T> nearest = cast_.round(xsimd::abs(steps));
      Batch<T> code = with_sign_of(xsimd::min(nearest, cast_.largest), steps);
      Mask<T> clipped = nearest > cast_.largest;
      if constexpr (kRule == Rule::ScaledFloat) {
        code = xsimd::select(is_finite(x), code, xsimd::select(xsimd::isnan(x), x, with_sign_of(cast_.beyond, x)));
        clipped = clipped & is_finite(x);
      }
      return {code, single(code * scale), clipped};
    }
  }

 private:
  FloatCaster<T> cast_;
};

struct Nf4Bounds {
  float below[16]{};  // Halfway between each level and the one before.
  constexpr Nf4Bounds() {
    for (int i = 1; i < 16; ++i) below[i] = (kNf4Levels[i - 1] + kNf4Levels[i]) / 2;
  }
};

Rounded<float> round_nf4(Floats x, Floats scale, Floats inverse) {
  static constexpr Nf4Bounds kBounds;
  // bitsandbytes multiplies by the inverse, which overflows for the smallest scales.
  const Floats level = without_nan(xsimd::select(is_finite(inverse), x * inverse, x / scale));
  Floats code(0.0F);  // As the bits of an integer.
#pragma GCC unroll 4
  for (int step = 8; step > 0; step /= 2) {
    const Ints next = bits_as<std::int32_t>(code) + Ints(step);
    code = xsimd::select(level > look_up16(next, kBounds.below), bits_as<float>(next), code);
  }
  const Ints index = bits_as<std::int32_t>(code);
  return {xsimd::to_float(index), look_up16(index, kNf4Levels) * scale, xsimd::abs(x) > scale};
}

Rounded<double> round_nf4(Doubles x, Doubles scale, Doubles inverse) {
  const Rounded<float> rounded = round_nf4(narrow(x, x), narrow(scale, scale), narrow(inverse, inverse));
  return {low_doubles(rounded.code), low_doubles(rounded.real), xsimd::abs(single(x)) > scale};
}

// Calls work(rule), where rule(x, scale, term) is Rounded.
template <class T, class Work>
Losses with_rule(const Quantizer& quantizer, const Work& work) {
  switch (quantizer.rule) {
    case Rule::Symmetric: return work(IntegerRule<T, Rule::Symmetric>(quantizer));
    case Rule::Asymmetric: return work(IntegerRule<T, Rule::Asymmetric>(quantizer));
    case Rule::FixPoint: return work(IntegerRule<T, Rule::FixPoint>(quantizer));
    case Rule::Q4_0: return work(IntegerRule<T, Rule::Q4_0>(quantizer));
    case Rule::Q8_0: return work(IntegerRule<T, Rule::Q8_0>(quantizer));
    case Rule::Cast: return work(FloatRule<T, Rule::Cast>(quantizer));
    case Rule::ScaledFloat: return work(FloatRule<T, Rule::ScaledFloat>(quantizer));
    case Rule::Mxfp4: return work(FloatRule<T, Rule::Mxfp4>(quantizer));
    case Rule::Nf4: return work([](Batch<T> x, Batch<T> scale, Batch<T> term) { return round_nf4(x, scale, term); });
  }
  __builtin_unreachable();
}

// Calls take(x, Rounded, position) for each batch. The last is filled up with zeros, which every rule keeps.
template <class T, class Round, class Take>
Losses round_each(const Round& round, const T* values, std::size_t count, CellFactors<T> cells, const Take& take) {
  constexpr std::size_t kSize = Batch<T>::size;
  Ints clipped(0);
  Ints zeroed(0);
  const auto step = [&](Batch<T> x, Batch<T> scale, Batch<T> term, std::size_t position) {
    const Rounded<T> rounded = round(x, scale, term);
    clipped = count_where(clipped, rounded.clipped);
    zeroed = count_where(zeroed, (xsimd::abs(x) > all<T>(0)) & (rounded.real == all<T>(0)));
    take(x, rounded, position);
  };
  const std::size_t whole = count / kSize * kSize;
  // The end comes first: a call after the loop would keep its sums out of the registers.
  const auto last_of = [&](const T* factors, T padding) {
    return cells.run == 1 ? load_up_to(factors + whole, count - whole, padding) : Batch<T>(factors[whole / cells.run]);
  };
  if (whole < count) {
    step(load_up_to(values + whole, count - whole, T{0}), last_of(cells.scales, 1), last_of(cells.terms, 0), whole);
  }
  if (cells.run == 1) {
    for (std::size_t i = 0; i < whole; i += kSize) {
      step(load<T>(values + i), load<T>(cells.scales + i), load<T>(cells.terms + i), i);
    }
  } else {
    for (std::size_t i = 0, cell = 0; i < whole; ++cell) {
      const Batch<T> scale(cells.scales[cell]);
      const Batch<T> term(cells.terms[cell]);
      const std::size_t end = cells.run < whole - i ? i + cells.run : whole;
#pragma GCC unroll 1
      for (; i < end; i += kSize) step(load<T>(values + i), scale, term, i);
    }
  }
  return {static_cast<std::uint64_t>(lane_sum(clipped)), static_cast<std::uint64_t>(lane_sum(zeroed))};
}

template <class T>
[[gnu::flatten]] Losses round_values(const Quantizer& quantizer, const T* values, std::size_t count,
                                     CellFactors<T> cells, T* codes, T* reals) {
  return with_rule<T>(quantizer, [&](const auto& rule) {
    return round_each(rule, values, count, cells, [&](Batch<T>, const Rounded<T>& rounded, std::size_t position) {
      store_up_to(rounded.code, count - position, codes + position);
      store_up_to(rounded.real, count - position, reals + position);
    });
  });
}

[[gnu::flatten]] Losses measure_values(const Quantizer& quantizer, const float* values, std::size_t count,
                                       CellFactors<float> cells, ErrorSums& sums) {
  return with_rule<float>(quantizer, [&](const auto& rule) {
    ErrorAccumulator<float> error;
    const Losses losses = round_each(rule, values, count, cells,
                                     [&](Floats x, const Rounded<float>& y, std::size_t) { error.add(x, y.real); });
    error.move_into(sums);
    return losses;
  });
}

}  // namespace

template <>
const RoundingKernels<float>& built_for<RoundingKernels<float>, kIsa>() {
  static constexpr RoundingKernels<float> kTable{round_values<float>, measure_values};
  return kTable;
}

template <>
const RoundingKernels<double>& built_for<RoundingKernels<double>, kIsa>() {
  static constexpr RoundingKernels<double> kTable{round_values<double>, nullptr};
  return kTable;
}

}  // namespace weighbridge
