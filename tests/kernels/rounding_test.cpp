// The quantization kernels, on every instruction set that this processor has, against each rule in scalar code.
#include <gtest/gtest.h>

#include "kernels/dispatch.h"
#include "kernels/quantize.h"
#include "tests/kernels/samples.h"

namespace weighbridge::testing {
namespace {

constexpr std::size_t kCount = 1021;

const Quantizer kQuantizers[] = {
    {.rule = Rule::Symmetric, .lowest = -127, .highest = 127},
    {.rule = Rule::Symmetric, .lowest = -7, .highest = 7, .half_scales = true},
    {.rule = Rule::Asymmetric, .lowest = 0, .highest = 255},
    {.rule = Rule::FixPoint, .lowest = -2, .highest = 1},
    {.rule = Rule::FixPoint, .lowest = -8, .highest = 7, .mode = RoundMode::Up},
    {.rule = Rule::FixPoint, .lowest = -8, .highest = 7, .mode = RoundMode::AwayFromZero},
    {.rule = Rule::FixPoint, .lowest = -128, .highest = 127, .fix_point = 6},
    {.rule = Rule::Cast, .format = kFloat16Format},
    {.rule = Rule::Cast, .format = kBfloat16Format},
    {.rule = Rule::ScaledFloat, .lowest = -448, .highest = 448, .format = kE4m3Format},
    {.rule = Rule::Mxfp4, .lowest = -6, .highest = 6, .format = kE2m1Format},
    {.rule = Rule::Nf4},
    kQ4_0Quantizer,
    kQ8_0Quantizer,
};

double nearest_in(const FloatFormat& format, double x) {
  const double step = std::ldexp(1.0, std::ilogb(std::max(std::abs(x), format.least_normal)) - format.mantissa_bits);
  return std::clamp(std::nearbyint(x / step) * step, -format.largest, format.largest);
}

double nearest_integer(RoundMode mode, double x) {
  if (mode == RoundMode::ToEven) return std::nearbyint(x);
  return mode == RoundMode::Up ? std::floor(x + 0.5) : std::round(x);
}

// What x comes back as, in a cell whose values and zero span [low, high].
template <class T>
float round_trip(const Quantizer& quantizer, T x, T low, T high) {
  const auto largest = static_cast<float>(std::max(-low, high));
  const auto highest = static_cast<T>(quantizer.highest);
  const auto code = [&](double nearest) { return std::clamp(nearest, quantizer.lowest, quantizer.highest); };
  const auto stored = [&](T scale) {
    return static_cast<float>(quantizer.half_scales ? nearest_in(kFloat16Format, scale) : scale);
  };
  const auto real = [](double steps, float scale) { return static_cast<float>(steps * scale); };
  switch (quantizer.rule) {
    case Rule::Symmetric: {
      const float scale = stored(largest / highest);
      return real(code(std::nearbyint(x / scale)), scale);
    }
    case Rule::Asymmetric: {
      const float scale = stored((high - low) / highest);
      const T zero = std::nearbyint(-low / scale);
      return real(code(std::nearbyint(x / scale) + zero) - zero, scale);
    }
    case Rule::FixPoint: {
      const float scale = std::ldexp(1.0F, -quantizer.fix_point);
      return real(code(nearest_integer(quantizer.mode, x / scale)), scale);
    }
    case Rule::Cast: return real(nearest_in(quantizer.format, x), 1);
    case Rule::ScaledFloat:
    case Rule::Mxfp4: {
      const float scale =
          quantizer.rule == Rule::Mxfp4 ? std::ldexp(1.0F, std::ilogb(largest) - 2) : stored(largest / highest);
      return real(nearest_in(quantizer.format, x / scale), scale);
    }
    case Rule::Nf4: {
      const auto is_nearer = [&](float a, float b) { return std::abs(a - x / largest) < std::abs(b - x / largest); };
      return real(*std::min_element(std::begin(kNf4Levels), std::end(kNf4Levels), is_nearer), largest);
    }
    case Rule::Q4_0: {
      const float scale = (-low > high ? largest : -largest) / 8;
      return real(code(std::floor(static_cast<float>(x) * (1 / scale) + 8.5F)) - 8, stored(scale));
    }
    case Rule::Q8_0: {
      const float scale = largest / 127;
      return real(std::round(static_cast<float>(x) * (1 / scale)), stored(scale));
    }
  }
  return NAN;
}

template <class T>
struct Cells {
  Cells(Isa isa, const std::vector<T>& values, std::size_t run)
      : low((values.size() + run - 1) / run), high(low.size()), scales(low.size()), terms(low.size()) {
    kernels<ScaleKernels<T>>(isa).widen_ranges(values.data(), values.size(), run, low.data(), high.data());
  }

  std::vector<T> low;
  std::vector<T> high;
  std::vector<T> scales;
  std::vector<T> terms;
};

template <class T>
class Rounding : public ::testing::Test {};
using Reals = ::testing::Types<float, double>;
TYPED_TEST_SUITE(Rounding, Reals);

TYPED_TEST(Rounding, FindsTheRangeOfTheFiniteValuesInRunsOfAnyLength) {
  const auto values = with_specials(gaussian<TypeParam>(kCount, 1));
  for (const Isa isa : supported_isas()) {
    for (const std::size_t run : {1, 2, 3, 4, 9, 16, 32, 50, 5000}) {
      const Cells<TypeParam> cells(isa, values, run);
      std::vector<TypeParam> low(cells.low.size());
      std::vector<TypeParam> high(low.size());
      for (std::size_t i = 0; i < kCount; ++i) {
        if (!std::isfinite(values[i])) continue;
        low[i / run] = std::min(low[i / run], values[i]);
        high[i / run] = std::max(high[i / run], values[i]);
      }
      EXPECT_EQ(cells.low, low) << isa_name(isa) << ", runs of " << run;
      EXPECT_EQ(cells.high, high) << isa_name(isa) << ", runs of " << run;
    }
  }
}

template <class T>
void expect_round_trips(Isa isa, const Quantizer& quantizer, const std::vector<T>& values, std::size_t run) {
  Cells<T> cells(isa, values, run);
  kernels<ScaleKernels<T>>(isa).find_scales(quantizer, cells.low.data(), cells.high.data(), cells.low.size(),
                                            cells.scales.data(), cells.terms.data());
  const CellFactors<T> factors{cells.scales.data(), cells.terms.data(), run};
  const auto& rounding = kernels<RoundingKernels<T>>(isa);
  std::vector<T> codes(kCount);
  std::vector<T> reals(kCount);
  const Losses losses = rounding.round(quantizer, values.data(), kCount, factors, codes.data(), reals.data());
  std::size_t zeroed = 0;
  for (std::size_t i = 0; i < kCount; ++i) {
    ASSERT_EQ(reals[i], round_trip(quantizer, values[i], cells.low[i / run], cells.high[i / run])) << values[i];
    zeroed += values[i] != 0 && reals[i] == 0 ? 1 : 0;
  }
  EXPECT_EQ(losses.zeroed, zeroed);
  if constexpr (std::is_same_v<T, float>) {
    ErrorSums sums{};
    const auto& quick = kernels<TrialKernels>(isa);
    const Losses found = quick.measure(quantizer, values.data(), kCount, factors, {}, sums);
    EXPECT_EQ(found.clipped, losses.clipped);
    EXPECT_EQ(found.zeroed, losses.zeroed);
    // The quick pass counts every value as changed.
    for (std::size_t i = 0; i < kCount; ++i) sums.changed -= reals[i] == values[i] ? 1 : 0;
    expect_error_sums(sums, values, reals);
  }
}

TYPED_TEST(Rounding, FollowsEachRuleToTheLastBit) {
  auto values = with_specials(gaussian<TypeParam>(kCount, 2));
  std::replace_if(
      values.begin(), values.end(), [](double x) { return !std::isfinite(x); }, 3e-6F);
  for (const Isa isa : supported_isas()) {
    for (const Quantizer& quantizer : kQuantizers) {
      SCOPED_TRACE(::testing::Message() << isa_name(isa) << ", quantizer " << &quantizer - kQuantizers);
      expect_round_trips(isa, quantizer, values, 32);
      expect_round_trips(isa, quantizer, values, kCount);
    }
  }
}

TYPED_TEST(Rounding, CountsWhatIsClippedAndGivesNanTheCodeOfZero) {
  const std::vector<TypeParam> values = {NAN, INFINITY, -INFINITY, 7.4F, 7.6F, -8.4F, -8.6F};
  const Quantizer quantizer{.rule = Rule::FixPoint, .lowest = -8, .highest = 7};
  const TypeParam scale = 1;
  const TypeParam term = 0;
  for (const Isa isa : supported_isas()) {
    std::vector<TypeParam> codes(values.size());
    std::vector<TypeParam> reals(values.size());
    const Losses losses = kernels<RoundingKernels<TypeParam>>(isa).round(
        quantizer, values.data(), values.size(), {&scale, &term, values.size()}, codes.data(), reals.data());
    EXPECT_EQ(codes, (std::vector<TypeParam>{0, 7, -8, 7, 7, -8, -8})) << isa_name(isa);
    EXPECT_EQ(losses.clipped, 4) << isa_name(isa);
  }
}

}  // namespace
}  // namespace weighbridge::testing
