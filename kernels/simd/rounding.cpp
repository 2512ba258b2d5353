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

// What a rule has to get right. The quick pass is thrown away when it meets NaN or infinity, and its scales often show
// that nothing will be clipped.
enum class Values : std::uint8_t { Any, Finite, InRange };

template <Values kValues, class T>
Batch<T> numbers(Batch<T> values) {
  return kValues == Values::Any ? without_nan(values) : values;
}

// Exact as far as any code goes. Larger values stay large.
template <class T>
Batch<T> round_ties(Batch<T> values, RoundMode mode) {
  if (mode == RoundMode::AwayFromZero) {
    return xsimd::trunc(values + with_sign_of(all<T>(0.5 - std::numeric_limits<T>::epsilon() / 4.0), values));
  }
  const Batch<T> origin = all<T>(1.5 / std::numeric_limits<T>::epsilon());  // Beside it, the machine's step is 1.
  const Batch<T> even = (values + origin) - origin;
  return mode == RoundMode::ToEven ? even : xsimd::select(values - even == all<T>(0.5), even + all<T>(1), even);
}

// Symmetric, Asymmetric, FixPoint, Q4_0 and Q8_0. NaN gets the code of zero.
template <class T, Rule kRule, Values kValues>
class IntegerRule {
 public:
  explicit IntegerRule(const Quantizer& quantizer)
      : lowest_(all<T>(quantizer.lowest)),
        highest_(all<T>(quantizer.highest)),
        mode_(quantizer.mode),
        is_wide_(std::is_same_v<T, double> && quantizer.is_wide()) {}

  Rounded<T> operator()(Batch<T> x, Batch<T> scale, Batch<T> term) const {
    const Batch<T> nearest = nearest_code(x, scale, term);
    const Batch<T> code = kValues == Values::InRange ? nearest : clamped(nearest, lowest_, highest_);
    const Batch<T> steps = kRule == Rule::Asymmetric ? code - term : kRule == Rule::Q4_0 ? code - all<T>(8) : code;
    return {code, is_wide_ ? steps * scale : single(steps * scale),
            kValues == Values::InRange ? Mask<T>(false) : code != nearest};
  }

 private:
  Batch<T> nearest_code(Batch<T> x, Batch<T> scale, Batch<T> term) const {
    if constexpr (kRule == Rule::Q4_0 || kRule == Rule::Q8_0) {
      const Batch<T> product = single(single(x) * term);  // NaN too for 0 times an inverse that overflowed.
      const Batch<T> steps = kValues == Values::InRange ? product : without_nan(product);
      return kRule == Rule::Q8_0 ? round_ties(steps, RoundMode::AwayFromZero)
                                 : xsimd::floor(single(steps + all<T>(8.5)));
    } else {
      const Batch<T> steps =
          round_ties(numbers<kValues>(x) / scale, kRule == Rule::FixPoint ? mode_ : RoundMode::ToEven);
      return kRule == Rule::Asymmetric ? steps + term : steps;
    }
  }

  Batch<T> lowest_;
  Batch<T> highest_;
  RoundMode mode_;
  bool is_wide_;
};

// Cast, ScaledFloat and Mxfp4.
template <class T, Rule kRule, Values kValues>
class FloatRule {
 public:
  explicit FloatRule(const Quantizer& quantizer) : cast_(quantizer.format) {}

  Rounded<T> operator()(Batch<T> x, Batch<T> scale, Batch<T> /*term*/) const {
    if constexpr (kRule == Rule::Cast && kValues == Values::Finite) {
      const Batch<T> nearest = cast_.round(xsimd::abs(x));
      const Batch<T> cast = with_sign_of(xsimd::select(nearest > cast_.largest, cast_.beyond, nearest), x);
      return {cast, cast, Mask<T>(false)};
    } else if constexpr (kRule == Rule::Cast) {
      return {cast_(x), cast_(x), is_finite(x) & (cast_.round(xsimd::abs(x)) > cast_.largest)};
    } else {
      const Batch<T> steps = (kRule == Rule::Mxfp4 ? numbers<kValues>(x) : x) / scale;
      const Batch<T> nearest = cast_.round(xsimd::abs(steps));
      Batch<T> code = with_sign_of(xsimd::min(nearest, cast_.largest), steps);
      Mask<T> clipped = nearest > cast_.largest;
      if constexpr (kRule == Rule::ScaledFloat && kValues == Values::Any) {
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

template <Values kValues>
Rounded<float> round_nf4(Floats x, Floats scale, Floats inverse) {
  static constexpr Nf4Bounds kBounds;
  // bitsandbytes multiplies by the inverse, which overflows for the smallest scales.
  const Floats level = numbers<kValues>(xsimd::select(is_finite(inverse), x * inverse, x / scale));
  // A binary search. The code is held as the bits of an integer.
  Floats code = xsimd::select(level > Floats(kBounds.below[8]), bits_as<float>(Ints(8)), Floats(0.0F));
#pragma GCC unroll 3
  for (int step = 4; step > 0; step /= 2) {
    const Ints next = bits_as<std::int32_t>(code) + Ints(step);
    code = xsimd::select(level > look_up16(next, kBounds.below), bits_as<float>(next), code);
  }
  const Ints index = bits_as<std::int32_t>(code);
  return {xsimd::to_float(index), look_up16(index, kNf4Levels) * scale,
          kValues == Values::Any ? xsimd::abs(x) > scale : Mask<float>(false)};
}

template <Values kValues>
Rounded<double> round_nf4(Doubles x, Doubles scale, Doubles inverse) {
  const Rounded<float> rounded = round_nf4<kValues>(narrow(x, x), narrow(scale, scale), narrow(inverse, inverse));
  return {low_doubles(rounded.code), low_doubles(rounded.real), xsimd::abs(single(x)) > scale};
}

// Calls work(rule), where rule(x, scale, term) is Rounded.
template <class T, Values kValues, class Work>
Losses with_rule(const Quantizer& quantizer, const Work& work) {
  switch (quantizer.rule) {
    case Rule::Symmetric: return work(IntegerRule<T, Rule::Symmetric, kValues>(quantizer));
    case Rule::Asymmetric: return work(IntegerRule<T, Rule::Asymmetric, kValues>(quantizer));
    case Rule::FixPoint: return work(IntegerRule<T, Rule::FixPoint, kValues>(quantizer));
    case Rule::Q4_0: return work(IntegerRule<T, Rule::Q4_0, kValues>(quantizer));
    case Rule::Q8_0: return work(IntegerRule<T, Rule::Q8_0, kValues>(quantizer));
    case Rule::Cast: return work(FloatRule<T, Rule::Cast, kValues>(quantizer));
    case Rule::ScaledFloat: return work(FloatRule<T, Rule::ScaledFloat, kValues>(quantizer));
    case Rule::Mxfp4: return work(FloatRule<T, Rule::Mxfp4, kValues>(quantizer));
    case Rule::Nf4:
      return work([](Batch<T> x, Batch<T> scale, Batch<T> term) { return round_nf4<kValues>(x, scale, term); });
  }
  __builtin_unreachable();
}

// Calls take(x, Rounded, position) for each batch. The last is filled up with zeros, which every rule keeps.
template <Values kValues, class T, class Round, class Take>
Losses round_each(const Round& round, const T* values, std::size_t count, CellFactors<T> cells, const Take& take) {
  constexpr std::size_t kSize = Batch<T>::size;
  Ints clipped(0);
  Ints zeroed(0);
  const auto step = [&](Batch<T> x, Batch<T> scale, Batch<T> term, std::size_t position) {
    const Rounded<T> rounded = round(x, scale, term);
    if constexpr (kValues != Values::InRange) clipped = count_where(clipped, rounded.clipped);
    // Where the real value is zero, this is the magnitude of x; and a trial needs it anyway.
    const Batch<T> error = xsimd::abs(x - rounded.real);
    zeroed = count_where(zeroed, (rounded.real == all<T>(0)) & (error > all<T>(0)));
    take(x, rounded, position);
  };
  const std::size_t paired = count / (2 * kSize) * (2 * kSize);
  // The end comes first: a call after the loop would keep its sums out of the registers.
#pragma GCC unroll 1
  for (std::size_t i = paired; i < count; i += kSize) {
    const auto factor = [&](const T* factors, T padding) {
      return cells.run == 1 ? load_up_to(factors + i, count - i, padding) : Batch<T>(factors[i / cells.run]);
    };
    step(load_up_to(values + i, count - i, T{0}), factor(cells.scales, 1), factor(cells.terms, 0), i);
  }
  if (cells.run == 1) {
    for (std::size_t i = 0; i < paired; i += 2 * kSize) {
      step(load<T>(values + i), load<T>(cells.scales + i), load<T>(cells.terms + i), i);
      step(load<T>(values + i + kSize), load<T>(cells.scales + i + kSize), load<T>(cells.terms + i + kSize), i + kSize);
    }
  } else {
    const Divisor run(cells.run < kTileValues ? cells.run : kTileValues);
    for (std::size_t i = 0; i < paired; i += 2 * kSize) {
      const Batch<T> scale(cells.scales[run.quotient(i)]);
      const Batch<T> term(cells.terms[run.quotient(i)]);
      step(load<T>(values + i), scale, term, i);
      step(load<T>(values + i + kSize), scale, term, i + kSize);
    }
  }
  return {static_cast<std::uint64_t>(lane_sum(clipped)), static_cast<std::uint64_t>(lane_sum(zeroed))};
}

template <class T>
[[gnu::flatten]] Losses round_values(const Quantizer& quantizer, const T* values, std::size_t count,
                                     CellFactors<T> cells, T* codes, T* reals) {
  return with_rule<T, Values::Any>(quantizer, [&](const auto& rule) {
    return round_each<Values::Any>(rule, values, count, cells,
                                   [&](Batch<T>, const Rounded<T>& rounded, std::size_t position) {
                                     store_up_to(rounded.code, count - position, codes + position);
                                     store_up_to(rounded.real, count - position, reals + position);
                                   });
  });
}

[[gnu::flatten]] Losses measure(const Quantizer& quantizer, const float* values, std::size_t count,
                                CellFactors<float> cells, std::span<const std::byte> ahead, ErrorSums& sums) {
  const std::size_t ahead_per_value = (ahead.size() + count - 1) / (count > 0 ? count : 1);
  const std::byte* const fetched = ahead.empty() ? reinterpret_cast<const std::byte*>(values) : ahead.data();
  const auto run = [&]<Values kValues>(const auto& rule) {
    ErrorAccumulator<float> error;
    const Losses found =
        round_each<kValues>(rule, values, count, cells, [&](Floats x, const Rounded<float>& y, std::size_t position) {
          __builtin_prefetch(fetched + position * ahead_per_value);
          error.add(x, y.real);
        });
    // The sums that are not copied from here are never computed.
    ErrorSums own{};
    error.move_into(own);
    // A code is never far larger than its value, so these terms do not cancel.
    const double a_squares = own.error_squares + 2 * own.products - own.b_squares;
    const auto changed = static_cast<std::uint32_t>(own.max_error > 0 ? count : 0);
    sums = {a_squares, own.b_squares, own.products, own.error_squares, own.max_error, changed};
    return found;
  };
  const auto run_in_range = [&]<Rule kRule>() {
    return run.operator()<Values::InRange>(IntegerRule<float, kRule, Values::InRange>(quantizer));
  };
  if (cells.may_clip) {
    return with_rule<float, Values::Finite>(quantizer,
                                            [&](const auto& rule) { return run.operator()<Values::Finite>(rule); });
  }
  return quantizer.rule == Rule::Symmetric ? run_in_range.operator()<Rule::Symmetric>()
         : quantizer.rule == Rule::Q8_0    ? run_in_range.operator()<Rule::Q8_0>()
                                           : run_in_range.operator()<Rule::Asymmetric>();
}

}  // namespace

template <>
const RoundingKernels<float>& built_for<RoundingKernels<float>, kIsa>() {
  static constexpr RoundingKernels<float> kTable{round_values<float>};
  return kTable;
}

template <>
const RoundingKernels<double>& built_for<RoundingKernels<double>, kIsa>() {
  static constexpr RoundingKernels<double> kTable{round_values<double>};
  return kTable;
}

template <>
const TrialKernels& built_for<TrialKernels, kIsa>() {
  static constexpr TrialKernels kTable{measure};
  return kTable;
}

}  // namespace weighbridge
