// The kernels that count, fold and compare, on every instruction set that this processor has, against scalar code.
#include "kernels/counting.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <memory>

#include <gtest/gtest.h>

#include "kernels/comparison.h"
#include "kernels/dispatch.h"
#include "kernels/folding.h"
#include "tests/kernels/samples.h"

namespace weighbridge::testing {
namespace {

constexpr std::size_t kCount = 1021;  // A prime, so that the last batch is partial at every width.

template <class T>
class Counting : public ::testing::Test {};
using Reals = ::testing::Types<float, double>;
TYPED_TEST_SUITE(Counting, Reals);

template <class T>
void expect_slots(Isa isa, const SlotScale& scale) {
  const std::vector<T> values = with_specials(gaussian<T>(kCount, 1));
  const std::size_t stride = (scale.bins + 2) * scale.slots_per_bin + kSpareSlots;
  std::vector<std::uint32_t> tables(kCountTables * stride);
  std::vector<std::uint32_t> expected_tables(tables.size());
  TileSlots found;
  kernels<CountingKernels<T>>(isa).count_slots(values.data(), kCount, scale, {0, 0, 1}, tables.data(), stride, found);
  const std::span slots(found.slots);
  const std::span doubtful(found.doubtful, found.doubts);
  for (std::size_t i = 0; i < kCount; ++i) ++expected_tables.at(i % kCountTables * stride + slots[i]);
  EXPECT_EQ(tables, expected_tables);
  EXPECT_LT(doubtful.size(), kCount / 100);
  for (std::size_t i = 0; i < kCount; ++i) {
    const Exact x = values[i];
    if (!std::isfinite(x) || x == 0) {
      EXPECT_GE(slots[i], (scale.bins + 2) * scale.slots_per_bin);
    } else if (std::count(doubtful.begin(), doubtful.end(), i) == 0) {
      const Exact place = ((scale.is_logarithmic ? std::log2(std::abs(x)) : x) - scale.origin) * scale.bins_per_unit;
      ASSERT_EQ(slots[i] / scale.slots_per_bin - 1, std::clamp<Exact>(std::floor(place), -1, scale.bins)) << x;
    }
  }
}

TYPED_TEST(Counting, PutsEachValueInItsBinOrDoubtsIt) {
  for (const Isa isa : supported_isas()) {
    SCOPED_TRACE(isa_name(isa));
    SlotScale scale{.origin = -2, .bins_per_unit = 16, .doubt = 1e-4, .bins = 64, .slots_per_bin = 4};
    expect_slots<TypeParam>(isa, scale);
    scale.is_logarithmic = true;
    expect_slots<TypeParam>(isa, scale);
  }
}

TYPED_TEST(Counting, SumsCubesAndFourthPowersOfFiniteValues) {
  const auto values = with_specials(gaussian<TypeParam>(kCount, 2));
  ShapeSums expected;
  for (const double x : values) {
    if (!std::isfinite(x)) continue;
    expected.cubes += std::pow((x - 0.375) * 2, 3);
    expected.fourths += std::pow((x - 0.375) * 2, 4);
    expected.negatives += x < 0 ? 1 : 0;
  }
  for (const Isa isa : supported_isas()) {
    TileSlots found;
    kernels<CountingKernels<TypeParam>>(isa).count_slots(values.data(), kCount, {}, {0.25, 0.125, 2}, nullptr, 0,
                                                         found);
    const ShapeSums& sums = found.shape;
    EXPECT_NEAR(sums.cubes / expected.cubes, 1, 1e-5) << isa_name(isa);
    EXPECT_NEAR(sums.fourths / expected.fourths, 1, 1e-5) << isa_name(isa);
    EXPECT_EQ(sums.negatives, expected.negatives) << isa_name(isa);
  }
}

TYPED_TEST(Counting, KeepsTheValuesWithinClosedIntervals) {
  const auto values = with_specials(gaussian<TypeParam>(kCount, 3));
  const TypeParam lows[] = {-0.25, 1.5};
  const TypeParam highs[] = {0.5, 2.5};
  auto expected = values;
  std::erase_if(expected, [](double x) { return x == 0 || !((x >= -0.25 && x <= 0.5) || (x >= 1.5 && x <= 2.5)); });
  for (const Isa isa : supported_isas()) {
    std::vector<TypeParam> kept(kTileValues);
    const auto keep_within = kernels<CountingKernels<TypeParam>>(isa).keep_within;
    kept.resize(keep_within(values.data(), kCount, lows, highs, 2, kept.data()));
    EXPECT_EQ(kept, expected) << isa_name(isa);
  }
}

TYPED_TEST(Counting, FoldsRowsPositionByPosition) {
  using Key = MagnitudeKey<TypeParam>;
  const auto a = gaussian<TypeParam>(kCount, 4);
  const auto b = gaussian<TypeParam>(kCount, 5);
  for (const Isa isa : supported_isas()) {
    std::vector<Key> keys(kCount);
    std::vector<double> sums(kCount);
    for (const auto* row : {a.data(), b.data()}) {
      kernels<FoldKernels<TypeParam>>(isa).keep_largest(row, kCount, keys.data());
      kernels<FoldKernels<TypeParam>>(isa).add_up(row, kCount, 0.5, sums.data());
    }
    for (std::size_t i = 0; i < kCount; ++i) {
      ASSERT_EQ(std::bit_cast<TypeParam>(std::rotr(keys[i], 1)), std::abs(a[i]) > std::abs(b[i]) ? a[i] : b[i]);
      ASSERT_EQ(sums[i], 0.5 * a[i] + 0.5 * b[i]);
    }
  }
}

TEST(Columns, AccumulateOverBlocksOfRows) {
  constexpr std::size_t kBlock = ColumnSums::kRows * ColumnSums::kRowStride;
  constexpr std::size_t kUsed = 37;
  std::vector<float> rows = gaussian<float>(2 * kBlock, 6);
  for (std::size_t i = 0; i < rows.size(); i += 7) rows[i] = 0;
  for (const Isa isa : supported_isas()) {
    const auto sums = std::make_unique<ColumnSums>();
    kernels<ColumnKernels>(isa).add_rows(rows.data(), kUsed, true, *sums, {});
    kernels<ColumnKernels>(isa).add_rows(rows.data() + kBlock, kUsed, false, *sums, {});
    for (std::size_t column = 0; column < kUsed; ++column) {
      std::vector<double> values;
      for (std::size_t i = column; i < rows.size(); i += ColumnSums::kRowStride) values.push_back(rows[i]);
      double sum = 0;
      double squares = 0;
      for (const double x : values) {
        sum += x - sums->pivot[column];
        squares += std::pow(x - sums->pivot[column], 2);
      }
      EXPECT_EQ(sums->min[column], *std::min_element(values.begin(), values.end()));
      EXPECT_EQ(sums->max[column], *std::max_element(values.begin(), values.end()));
      EXPECT_EQ(sums->zeros[column], std::count(values.begin(), values.end(), 0));
      EXPECT_NEAR(sums->sum[column], sum, 1e-5);
      EXPECT_NEAR(sums->squares[column] / squares, 1, 1e-5);
    }
  }
}

TEST(Comparing, QuickSumsCoverEveryPosition) {
  const std::vector<float> a = gaussian<float>(kTileValues + kCount, 7);
  std::vector<float> b = a;
  for (std::size_t i = 0; i < b.size(); i += 3) b[i] = std::round(b[i]);
  for (const Isa isa : supported_isas()) {
    SCOPED_TRACE(isa_name(isa));
    ErrorSums sums{};
    kernels<ComparisonKernels>(isa).sum_quickly(a.data(), b.data(), a.size(), sums);
    expect_error_sums(sums, a, b);
  }
}

TYPED_TEST(Counting, CarefulSumsSetAsideWhatIsNotFinite) {
  auto a = gaussian<TypeParam>(kCount, 8);
  auto b = gaussian<TypeParam>(kCount, 9);
  const TypeParam pairs[][2] = {{NAN, NAN}, {INFINITY, INFINITY}, {NAN, 1}, {1, INFINITY}, {INFINITY, -INFINITY}};
  for (std::size_t i = 0; i < std::size(pairs); ++i) {
    a[i * 255] = pairs[i][0];
    b[i * 255] = pairs[i][1];
  }
  a[1] = -9;
  b[2] = 8;
  for (const Isa isa : supported_isas()) {
    SCOPED_TRACE(isa_name(isa));
    CarefulErrorSums found{};
    const auto& table = kernels<ComparisonKernels>(isa);
    std::get<std::is_same_v<TypeParam, double>>(std::pair(table.sum_floats, table.sum_doubles))(a.data(), b.data(),
                                                                                                kCount, found);
    expect_error_sums(found.sums, a, b);
    EXPECT_EQ(found.finite, kCount - std::size(pairs));
    EXPECT_EQ(found.nonfinite_changed, 3);
    EXPECT_EQ(found.largest_a, 9);
    EXPECT_EQ(found.largest_b, 8);
  }
}

}  // namespace
}  // namespace weighbridge::testing
