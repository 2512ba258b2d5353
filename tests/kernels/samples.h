#pragma once

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include <gtest/gtest.h>

#include "kernels/comparison.h"

namespace weighbridge::testing {

// Float32 holds each value, whatever T is.
template <class T>
std::vector<T> gaussian(std::size_t count, unsigned seed) {
  std::mt19937 random(seed);
  std::normal_distribution<float> normal;
  std::vector<T> values(count);
  for (T& value : values) value = normal(random);
  return values;
}

// Zeros, ties and values that are not finite, each in another lane.
template <class T>
std::vector<T> with_specials(std::vector<T> values) {
  const T specials[] = {0, -0.0, NAN, INFINITY, -INFINITY, 0.5, 1.5, 2.5, -1.5};
  for (std::size_t i = 0; i < std::size(specials); ++i) values.at(i * 33) = specials[i];
  return values;
}

template <class T>
void expect_error_sums(const ErrorSums& sums, const std::vector<T>& a, const std::vector<T>& b) {
  ErrorSums expected{};
  for (std::size_t i = 0; i < a.size(); ++i) {
    const double x = a[i];
    const double y = b[i];
    if (!std::isfinite(x) || !std::isfinite(y)) continue;
    expected.a_squares += x * x;
    expected.b_squares += y * y;
    expected.products += x * y;
    expected.error_squares += (x - y) * (x - y);
    expected.max_error = std::max(expected.max_error, std::abs(x - y));
    expected.changed += x != y ? 1 : 0;
  }
  for (const auto member : {&ErrorSums::a_squares, &ErrorSums::b_squares, &ErrorSums::products,
                            &ErrorSums::error_squares, &ErrorSums::max_error}) {
    EXPECT_NEAR(sums.*member / expected.*member, 1, 1e-5);
  }
  EXPECT_EQ(sums.changed, expected.changed);
}

}  // namespace weighbridge::testing
