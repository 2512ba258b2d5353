// Every instruction set that this processor has, against plain scalar code.
#include <cmath>
#include <numeric>
#include <random>

#include <gtest/gtest.h>

#include "kernels/decode.h"
#include "kernels/dispatch.h"
#include "kernels/moments.h"
#include "kernels/scaling.h"
#include "kernels/tile.h"
#include "tests/support/reference.h"

namespace weighbridge::testing {
namespace {

using Stored = std::vector<std::uint8_t>;

Stored random_bytes(std::size_t size, unsigned seed) {
  std::mt19937 random(seed);
  Stored bytes(size);
  for (std::uint8_t& byte : bytes) byte = static_cast<std::uint8_t>(random());
  return bytes;
}

const std::byte* raw(const void* bytes) { return static_cast<const std::byte*>(bytes); }

template <class T>
std::vector<Exact> decoded_as(const ElementType& type, const std::uint8_t* bytes, std::size_t first,
                              std::size_t count) {
  std::vector<T> values(count);
  decode_values(type, raw(bytes), first, count, values.data());
  return {values.begin(), values.end()};
}

void expect_reference_values(const ElementType& type, const std::uint8_t* bytes, std::size_t first, std::size_t count) {
  constexpr decltype(&decoded_as<float>) kByLane[] = {decoded_as<float>, decoded_as<double>, decoded_as<std::int64_t>,
                                                      decoded_as<std::uint64_t>};
  const std::vector<Exact> values = kByLane[static_cast<int>(type.lane)](type, bytes, first, count);
  for (std::size_t i = 0; i < count; ++i) {
    const Exact expected = reference_value(type, bytes, first + i);
    const bool signs_agree = type.family != Family::Float || std::signbit(values[i]) == std::signbit(expected);
    ASSERT_TRUE(std::isnan(expected) ? std::isnan(values[i]) : values[i] == expected && signs_agree)
        << type.name << " value " << first + i << " is " << values[i] << ", not " << expected;
  }
}

// Two passes in extended precision.
void expect_moments(const Moments& moments, std::vector<Exact> values) {
  EXPECT_EQ(moments.nan, std::erase_if(values, [](Exact value) { return std::isnan(value); }));
  EXPECT_EQ(moments.inf, std::erase_if(values, [](Exact value) { return std::isinf(value); }));
  EXPECT_EQ(moments.zeros, std::count(values.begin(), values.end(), 0));
  ASSERT_EQ(moments.finite, values.size());
  if (values.empty()) return;
  const Exact lowest = *std::min_element(values.begin(), values.end());
  const auto count = static_cast<Exact>(values.size());
  Exact offset = 0;
  Exact variance = 0;
  for (const Exact value : values) offset += (value - lowest) / count;
  for (const Exact value : values) variance += (value - lowest - offset) * (value - lowest - offset) / count;
  const Exact mean = lowest + offset;
  const Exact rms = std::sqrt(mean * mean + variance);
  EXPECT_EQ(moments.min, lowest);
  EXPECT_EQ(moments.max, *std::max_element(values.begin(), values.end()));
  EXPECT_LE(std::abs(moments.mean() - mean), 1e-6 * rms);
  EXPECT_LE(std::abs(moments.std() - std::sqrt(variance)), 1e-5 * std::sqrt(variance));
  EXPECT_LE(std::abs(moments.rms() - rms), 1e-5 * rms);
}

class EachIsa : public ::testing::TestWithParam<Isa> {
 protected:
  static std::span<const ElementType> types() { return kernels<TypeTable>(GetParam()).rows; }
  static const ElementType& type_named(std::string_view name) {
    return *std::find_if(types().begin(), types().end(), [&](const ElementType& type) { return type.name == name; });
  }

  template <class T>
  static void expect_measured(std::string_view type, const std::vector<T>& values) {
    expect_moments(measure(type_named(type), raw(values.data()), values.size()), {values.begin(), values.end()});
    const std::size_t count = std::min(values.size(), kTileValues - 3);
    const MomentKernels& careful = kernels<MomentKernels>(GetParam());
    Sums sums{};
    if constexpr (std::is_same_v<T, float>) careful.sum_floats(raw(values.data()), count, sums);
    if constexpr (std::is_same_v<T, double>) careful.sum_doubles(raw(values.data()), count, sums);
    if constexpr (std::is_integral_v<T>) careful.sum_integers(raw(values.data()), count, std::is_signed_v<T>, sums);
    expect_moments(Moments::of_sums(sums, count),
                   {values.begin(), values.begin() + static_cast<std::ptrdiff_t>(count)});
  }
};

TEST_P(EachIsa, DecodesEveryPatternOf8And16Bits) {
  std::vector<std::uint16_t> patterns(1 << 16);
  std::iota(patterns.begin(), patterns.end(), 0);
  for (const ElementType& type : types()) {
    if (type.block_bytes > 2) continue;
    const std::size_t blocks = type.block_bytes == 1 ? 512 : patterns.size();
    expect_reference_values(type, reinterpret_cast<const std::uint8_t*>(patterns.data()), 0,
                            blocks * type.block_values);
  }
}

TEST_P(EachIsa, DecodesOddLengthsFromUnalignedStarts) {
  std::mt19937 random(1);
  for (const ElementType& type : types()) {
    for (unsigned round = 0; round < 12; ++round) {
      const std::size_t first = random() % 300;
      std::size_t count = 1 + random() % (round % 2 == 0 ? 40 : 1200);
      if (type.name == "uint4_interleaved") count += 7 - (first + count + 7) % 8;
      // The buffer ends with the last value, so that a sanitizer sees any read past it.
      const std::size_t misalignment = random() % 8;
      const Stored bytes = random_bytes(misalignment + type.bytes_for(first + count), round);
      expect_reference_values(type, bytes.data() + misalignment, first, count);
    }
  }
}

TEST_P(EachIsa, SplitsBlockValuesIntoCodesAndScales) {
  const std::pair<std::string_view, float> centres[] = {{"q4_0", 8},  {"q5_0", 16},  {"q8_0", 0}, {"q3_k", 4},
                                                        {"q6_k", 32}, {"iq2_xs", 0}, {"tq1_0", 1}};
  for (const auto& [name, centre] : centres) {
    const ElementType& type = type_named(name);
    Stored bytes = random_bytes(type.block_bytes, 5);
    bytes[type.half_fields[0] + 1] = 0x2C;
    std::vector<float> codes(type.block_values);
    std::vector<float> scales(type.block_values);
    type.decode_field(raw(bytes.data()), 1, BlockField::Code, codes.data());
    type.decode_field(raw(bytes.data()), 1, BlockField::Scale, scales.data());
    for (std::size_t i = 0; i < codes.size(); ++i)
      ASSERT_EQ((codes[i] - centre) * scales[i], reference_value(type, bytes.data(), i)) << name;
  }
}

TEST_P(EachIsa, MeasuresEveryType) {
  for (const ElementType& type : types()) {
    SCOPED_TRACE(type.name);
    const std::size_t count = kMaxSummedValues + 264;
    Stored bytes = random_bytes(1 + type.bytes_for(count), 2);
    // Moderate exponents, so that the quick sums are the ones tested.
    for (std::size_t end = type.block_bytes; type.family == Family::Float && type.block_bytes > 1 && end < bytes.size();
         end += type.block_bytes) {
      bytes[end] = (bytes[end] & 0x83) | 0x3C;
    }
    for (std::size_t block = 1; type.family == Family::Block && block < bytes.size(); block += type.block_bytes) {
      for (const int field : type.half_fields) bytes[block + field + 1] &= field >= 0 ? 0xBF : 0xFF;
    }
    std::vector<Exact> values(count);
    for (std::size_t i = 0; i < count; ++i) values[i] = reference_value(type, bytes.data() + 1, i);
    expect_moments(measure(type, raw(bytes.data() + 1), count), values);
  }
}

// Random scales never cancel a code or vanish, and never leave a group constant.
TEST_P(EachIsa, MeasuresBlocksWithScalesThatVanishOrCancelTheirCodes) {
  constexpr std::uint16_t kHalves[] = {0x0000, 0x8000, 0x3C00, 0xBC00, 0x4000, 0x3C01, 0x0001};
  std::mt19937 random(4);
  for (const ElementType& type : types()) {
    for (unsigned round = 0; type.family == Family::Block && type.sum != nullptr && round < 8; ++round) {
      SCOPED_TRACE(::testing::Message() << type.name << " " << round);
      const std::size_t count = 37 * std::size_t{256};
      Stored bytes = random_bytes(type.bytes_for(count), round);
      for (std::size_t block = 0; block < bytes.size(); block += type.block_bytes) {
        if (random() % 4 < round % 4) std::memset(&bytes[block], round < 4 ? 0x80 : 0x11, type.block_bytes);
        for (const int field : type.half_fields) {
          if (field >= 0) std::memcpy(&bytes[block + field], &kHalves[random() % std::size(kHalves)], 2);
        }
      }
      std::vector<Exact> values(count);
      for (std::size_t i = 0; i < count; ++i) values[i] = reference_value(type, bytes.data(), i);
      expect_moments(measure(type, raw(bytes.data()), count), values);
    }
  }
}

TEST_P(EachIsa, MomentsHoldForAnyScaleAndMean) {
  std::mt19937 random(3);
  std::normal_distribution<double> normal;
  const std::pair<double, double> means_and_spreads[] = {{0, 1},   {0, 1e30},     {0, 1e-40}, {1, 1e-3},
                                                         {1e7, 1}, {-1e30, 1e25}, {0.99, 1},  {0.1, 0}};
  for (const auto& [mean, spread] : means_and_spreads) {
    SCOPED_TRACE(::testing::Message() << mean << " " << spread);
    std::vector<float> values(20'011);
    for (float& value : values) value = static_cast<float>(mean + spread * normal(random));
    expect_measured("float32", values);
    values[7] = NAN;
    values[9000] = -INFINITY;
    values[11] = -0.0F;
    expect_measured("float32", values);
  }
  for (const auto& [mean, spread] : {std::pair(0.0, 1e307), {0.0, 1e-310}, {1e15, 1.0}}) {
    std::vector<double> values(5003);
    for (double& value : values) value = mean + spread * normal(random);
    expect_measured("float64", values);
    values[0] = NAN;
    values[1] = 0;
    values[2] = INFINITY;
    expect_measured("float64", values);
  }
}

TEST_P(EachIsa, RoundingErrorsThatAllLeanOneWayStayWithinTheContract) {
  for (float step = 0.1F; step < 0.2F; step += 0.0137F) {
    std::vector<float> values(kMaxSummedValues * 2);
    for (std::size_t i = 0; i < values.size(); i += 2) values[i] = step;
    expect_measured("float32", values);
  }
}

TEST_P(EachIsa, IntegersBeyondFloat64KeepTheirSpread) {
  std::vector<std::int64_t> large(5001);
  std::vector<std::uint64_t> largest(5001);
  for (std::size_t i = 0; i < large.size(); ++i) {
    large[i] = INT64_MIN + static_cast<std::int64_t>(i % 3);
    largest[i] = UINT64_MAX - i % 5;
  }
  expect_measured("int64", large);
  expect_measured("uint64", largest);
  large[0] = 0;
  large[1] = INT64_MAX;
  largest[0] = 0;
  expect_measured("int64", large);
  expect_measured("uint64", largest);
}

TEST_P(EachIsa, TransposesAnyRectangle) {
  for (const auto& [rows, columns] : {std::pair<std::size_t, std::size_t>(16, 4), {37, 19}, {1, 50}, {48, 3}}) {
    std::vector<float> in(rows * columns);
    std::vector<float> out(in.size());
    std::iota(in.begin(), in.end(), 0.0F);
    kernels<TileKernels<float>>(GetParam()).transpose(in.data(), columns, rows, columns, out.data(), rows);
    for (std::size_t i = 0; i < in.size(); ++i) ASSERT_EQ(out[i % columns * rows + i / columns], in[i]);
  }
}

TEST_P(EachIsa, SpreadsAndAppliesScalesOverRunsOfAnyLength) {
  std::vector<float> cells(200 + kCellSlack);
  std::iota(cells.begin(), cells.end(), 1.0F);
  for (const std::uint64_t block : {1, 2, 3, 7, 9, 16, 31, 32, 33, 500}) {
    std::vector<float> spread(197);
    std::vector<float> scaled(spread.size(), 0.5F);
    std::vector<float> of_signed(spread.size());
    std::vector<float> of_unsigned(spread.size());
    const Stored codes = random_bytes(spread.size(), 6);
    const auto& tile = kernels<ScalingKernels<float>>(GetParam());
    tile.spread(cells.data(), block, block / 2, spread.size(), spread.data());
    tile.scale({scaled.data()}, {cells.data(), cells.data() + 1, block, block / 2}, scaled.size(), scaled.data());
    tile.scale({codes.data(), Codes::Kind::Int8}, {cells.data(), nullptr, block, block / 2}, codes.size(),
               of_signed.data());
    tile.scale({codes.data(), Codes::Kind::Uint8}, {spread.data(), spread.data()}, codes.size(), of_unsigned.data());
    for (std::size_t i = 0; i < spread.size(); ++i) {
      const float cell = cells[(block / 2 + i) / block];
      ASSERT_EQ(spread[i], cell);
      ASSERT_EQ(scaled[i], (0.5F - (cell + 1)) * cell);
      ASSERT_EQ(of_signed[i], static_cast<float>(static_cast<std::int8_t>(codes[i])) * cell);
      ASSERT_EQ(of_unsigned[i], (static_cast<float>(codes[i]) - cell) * cell);
    }
  }
}

// Small whole numbers, so that the sums are exact in any order.
TEST_P(EachIsa, SumsCodesAsItScalesThem) {
  constexpr std::size_t kCount = 19 * kSummedStep;
  std::vector<float> cells(kCount + 1 + kCellSlack);
  for (std::size_t i = 0; i < cells.size(); ++i) cells[i] = static_cast<float>(i * 7 % 5) - 2;
  const Stored codes = random_bytes(kCount, 7);
  for (const std::uint64_t block : {1, 2, 3, 4, 5, 8, 9, 15, 16, 17, 32, 33, 147, 1024}) {
    for (const std::uint64_t phase : {std::uint64_t{0}, block / 2, block - 1}) {
      Sums expected{.min = INFINITY, .max = -INFINITY};
      for (std::size_t i = 0; i < kCount; ++i) {
        const std::size_t cell = (phase + i) / block;
        const double value = (static_cast<double>(static_cast<std::int8_t>(codes[i])) - cells[cell + 1]) * cells[cell];
        expected.min = std::min<Exact>(expected.min, value);
        expected.max = std::max<Exact>(expected.max, value);
        expected.sum += value;
        expected.squares += value * value;
        expected.zeros += value == 0 ? 1 : 0;
      }
      Sums sums{};
      kernels<ScalingKernels<float>>(GetParam())
          .sum({codes.data(), Codes::Kind::Int8}, {cells.data(), cells.data() + 1, block, phase}, kCount, sums);
      const auto fields = [](const Sums& s) { return std::tie(s.min, s.max, s.sum, s.squares, s.zeros); };
      ASSERT_EQ(fields(sums), fields(expected)) << "runs of " << block << " from " << phase;
    }
  }
}

TEST_P(EachIsa, BreaksTiesAsEachRoundModeSays) {
  const auto rounded = [](RoundMode mode) {
    std::vector<double> values = {-200, -2.5, -1.5, -0.5, 0.49999997, 0.5, 1.5, 2.5, 127.5};
    kernels<CodeKernels>(GetParam()).round(values.data(), values.size(), mode, -128, 127);
    return values;
  };
  EXPECT_EQ(rounded(RoundMode::AwayFromZero), (std::vector<double>{-128, -3, -2, -1, 0, 1, 2, 3, 127}));
  EXPECT_EQ(rounded(RoundMode::Up), (std::vector<double>{-128, -2, -1, 0, 0, 1, 2, 3, 127}));
  EXPECT_EQ(rounded(RoundMode::ToEven), (std::vector<double>{-128, -2, -2, 0, 0, 0, 2, 2, 127}));
}

INSTANTIATE_TEST_SUITE_P(Kernels, EachIsa, ::testing::ValuesIn(supported_isas().begin(), supported_isas().end()));

}  // namespace
}  // namespace weighbridge::testing
