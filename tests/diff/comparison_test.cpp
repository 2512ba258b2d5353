// Every instruction set against sums taken one value at a time.
#include "kernels/comparison.h"

#include <cmath>
#include <random>

#include <gtest/gtest.h>

#include "analysis/diff/layout.h"
#include "analysis/diff/pair.h"
#include "kernels/allowance.h"
#include "kernels/dispatch.h"

namespace weighbridge {
namespace {

constexpr std::size_t kCounts[] = {1, 7, 16, 33, 1000, kTileValues};

template <class T>
struct Runs {
  std::vector<T> a;
  std::vector<T> b;
  std::vector<T> steps;

  explicit Runs(std::size_t count) {
    std::mt19937 random(count);
    std::normal_distribution<T> normal;
    for (std::size_t i = 0; i < count; ++i) {
      a.push_back(normal(random));
      b.push_back(i % 3 == 1 ? a.back() : a.back() + normal(random) / 100);
      steps.push_back(i % 5 == 4 ? 0 : normal(random));
    }
  }

  Comparison one_by_one() const {
    return compare(std::vector<Exact>(a.begin(), a.end()).data(), std::vector<Exact>(b.begin(), b.end()).data(),
                   a.size());
  }
};

void expect_close(double found, Exact expected) {
  EXPECT_NEAR(found, static_cast<double>(expected), 1e-5 * std::abs(static_cast<double>(expected)));
}

void expect_sums(const ErrorSums& found, const Comparison& expected) {
  expect_close(found.a_squares, expected.a_squares);
  expect_close(found.b_squares, expected.b_squares);
  expect_close(found.products, expected.products);
  expect_close(found.error_squares, expected.error_squares);
  expect_close(found.max_error, expected.max_error);
  EXPECT_EQ(found.changed, expected.changed);
}

TEST(Comparison, HasTheMeasuresOfATextbookCase) {
  const float a[] = {3, 4};
  const float b[] = {4, 3};
  const Comparison error = compare(a, b, 2);
  EXPECT_DOUBLE_EQ(error.rmse(), 1);
  EXPECT_DOUBLE_EQ(error.sqnr_db(), 10 * std::log10(12.5));
  EXPECT_DOUBLE_EQ(error.cosine(), 0.96);
}

TEST(Comparison, EveryInstructionSetAgrees) {
  for (const Isa isa : supported_isas()) {
    for (const std::size_t count : kCounts) {
      Runs<float> floats(count);
      Runs<double> doubles(count);
      CarefulErrorSums found{};
      kernels<ComparisonKernels>(isa).sum_quickly(floats.a.data(), floats.b.data(), count, found.sums);
      expect_sums(found.sums, floats.one_by_one());

      floats.a.back() = floats.b.back() = NAN;
      floats.b.front() = INFINITY;
      kernels<ComparisonKernels>(isa).sum_floats(floats.a.data(), floats.b.data(), count, found);
      expect_sums(found.sums, floats.one_by_one());
      EXPECT_EQ(found.nonfinite_changed, 1);
      EXPECT_EQ(found.finite, floats.one_by_one().finite);

      doubles.a.front() = -INFINITY;
      kernels<ComparisonKernels>(isa).sum_doubles(doubles.a.data(), doubles.b.data(), count, found);
      expect_sums(found.sums, doubles.one_by_one());
      EXPECT_EQ(found.nonfinite_changed, 1);
    }
  }
}

template <class T>
void check_allowances(const AllowanceKernels<T>& kernel, std::size_t count) {
  const Runs<T> runs(count);
  std::vector<T> allowed(count);
  std::vector<T> columns(count, 1);
  StepSums in_steps;
  AllowanceSums sums;
  kernel.add_steps(runs.a.data(), runs.b.data(), runs.steps.data(), count, 0.5, allowed.data(), in_steps);
  kernel.add_run(runs.a.data(), runs.b.data(), allowed.data(), count, {0.01, 0.125, 0.25}, columns.data(), sums);

  Exact step_squares = 0;
  Exact limits = 0;
  std::size_t worst = 0;
  const auto error_at = [&](std::size_t i) { return std::abs(runs.a[i] - runs.b[i]); };
  for (std::size_t i = 0; i < count; ++i) {
    const double square = 1.0 * runs.a[i] * runs.a[i];
    const double limit = 0.01 * square + 0.125 + std::pow(0.5 * runs.steps[i], 2);
    step_squares += runs.steps[i] == 0 ? 0 : std::pow(error_at(i) / runs.steps[i], 2);
    limits += limit;
    worst = error_at(i) > error_at(worst) ? i : worst;
    EXPECT_NEAR(columns[i], 1 + std::pow(error_at(i), 2) - limit - 0.25 * square, 1e-5);
  }
  expect_close(in_steps.squares, step_squares);
  expect_close(sums.allowed, limits);
  expect_close(sums.error, runs.one_by_one().error_squares);
  expect_close(sums.signal, runs.one_by_one().a_squares);
  EXPECT_EQ(kernel.find_error(runs.a.data(), runs.b.data(), count, error_at(worst)), worst);
}

TEST(Allowance, EveryInstructionSetAgrees) {
  for (const Isa isa : supported_isas()) {
    for (const std::size_t count : kCounts) {
      check_allowances(kernels<AllowanceKernels<float>>(isa), count);
      check_allowances(kernels<AllowanceKernels<double>>(isa), count);
    }
  }
}

void check_fused(const FusedComparisonKernels& fused, std::size_t type_of_a, std::size_t type_of_b, std::size_t count) {
  constexpr const char* kNames[kStoredFloats] = {"float32", "float16", "bfloat16"};
  std::mt19937 random(count);
  Runs<float> runs(count);
  // Every other byte holds an exponent, or may.
  const auto stored = [&](const ElementType& type, std::vector<float>& values) {
    std::vector<std::byte> bytes(count * type.block_bytes);
    for (std::size_t i = 0; i < bytes.size(); ++i) bytes[i] = static_cast<std::byte>(i % 2 == 1 ? 0x3E : random());
    type.decode(bytes.data(), count, values.data());
    return bytes;
  };
  const auto a = stored(element_type(kNames[type_of_a]), runs.a);
  const auto b = stored(element_type(kNames[type_of_b]), runs.b);
  std::vector<float> columns(count, 1);
  ErrorSums sums{};
  fused.add_run[type_of_a][type_of_b](a.data(), b.data(), count, {0.25, 0.125}, columns.data(), sums);
  expect_sums(sums, runs.one_by_one());
  for (std::size_t i = 0; i < count; ++i) {
    ASSERT_NEAR(columns[i], 1 + std::pow(runs.a[i] - runs.b[i], 2) - 0.25 * runs.a[i] * runs.a[i] - 0.125, 1e-5);
  }
}

TEST(FusedComparison, EveryInstructionSetAndTypeAgrees) {
  for (const Isa isa : supported_isas()) {
    for (std::size_t types = 0; types < kStoredFloats * kStoredFloats; ++types) {
      for (const std::size_t count : kCounts)
        check_fused(kernels<FusedComparisonKernels>(isa), types / kStoredFloats, types % kStoredFloats, count);
    }
  }
}

std::vector<float> positions(std::size_t count) {
  std::vector<float> values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = static_cast<float>(i);
  return values;
}

TEST(Layout, UndoesTheHeadPermutationOfLlamaCpp) {
  const ViewPtr converted = diff::held_values({0, 4, 1, 5, 2, 6, 3, 7});
  EXPECT_EQ(diff::all_values(*diff::head_permutations({8}, {8}, 1).front().apply(converted)), positions(8));
}

TEST(Layout, TellsWhereEachValueComesFrom) {
  const std::uint64_t heads[] = {2, 3};
  const std::pair<Shape, Shape> shapes[] = {
      {{12, 12}, {12, 12}}, {{4, 6, 6}, {6, 1, 6, 4}}, {{4, 36}, {6, 6, 4}}, {{6, 6, 4}, {4, 36}}};
  const ViewPtr b = diff::held_values(positions(144));
  for (const auto& [of_a, of_b] : shapes) {
    const std::vector<diff::Layout> layouts = diff::rearrangements(of_a, of_b, heads);
    EXPECT_FALSE(layouts.empty());
    for (const diff::Layout& layout : layouts) {
      const std::vector<float> moved = diff::all_values(*layout.apply(b));
      for (std::size_t i = 0; i < moved.size(); ++i) ASSERT_EQ(moved[i], layout.position_in_b(i));
    }
  }
}

}  // namespace
}  // namespace weighbridge
