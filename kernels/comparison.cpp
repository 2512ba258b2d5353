#include "kernels/comparison.h"

#include <algorithm>
#include <cmath>

#include "kernels/dispatch.h"

namespace weighbridge {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

Comparison comparison_of(const ErrorSums& sums, std::uint64_t finite, std::uint64_t nonfinite_changed) {
  return {sums.a_squares, sums.b_squares, sums.products, sums.error_squares,
          sums.max_error, finite,         sums.changed,  nonfinite_changed};
}

template <class T>
Comparison compare_one_by_one(const T* a, const T* b, std::size_t count) {
  Comparison result;
  for (std::size_t i = 0; i < count; ++i) {
    const Exact x = a[i];
    const Exact y = b[i];
    if (std::isfinite(x) && std::isfinite(y)) {
      result.merge({x * x, y * y, x * y, (x - y) * (x - y), std::abs(x - y), 1, x == y ? 0U : 1U});
    } else if (x != y && !(std::isnan(x) && std::isnan(y))) {
      ++result.nonfinite_changed;
    }
  }
  return result;
}

bool squares_fit_float64(double largest) { return largest == 0 || (largest > 0x1p-400 && largest < 0x1p400); }

}  // namespace

bool ErrorSums::is_sound() const {
  // A NaN or an infinity shows in the sums, and fails these comparisons.
  const auto fits = [](double squares) { return squares > 0x1p-90 && squares < 0x1p120; };
  return fits(a_squares) && fits(b_squares) && (changed == 0 || fits(error_squares));
}

void ErrorSums::add(const ErrorSums& other) {
  a_squares += other.a_squares;
  b_squares += other.b_squares;
  products += other.products;
  error_squares += other.error_squares;
  max_error = std::max(max_error, other.max_error);
  changed += other.changed;
}

void Comparison::add(const ErrorSums& sums, std::uint64_t count) { merge(comparison_of(sums, count, 0)); }

void Comparison::merge(const Comparison& other) {
  a_squares += other.a_squares;
  b_squares += other.b_squares;
  products += other.products;
  error_squares += other.error_squares;
  max_error = std::max(max_error, other.max_error);
  finite += other.finite;
  changed += other.changed;
  nonfinite_changed += other.nonfinite_changed;
}

double Comparison::rmse() const {
  return changed == 0 ? 0 : static_cast<double>(std::sqrt(error_squares / static_cast<Exact>(finite)));
}

double Comparison::sqnr_db() const {
  return changed == 0 ? kInfinity : static_cast<double>(10 * std::log10(a_squares / error_squares));
}

double Comparison::cosine() const {
  if (changed == 0) return 1;
  if (a_squares == 0 || b_squares == 0) return 0;
  const Exact a = std::sqrt(a_squares);
  const Exact b = std::sqrt(b_squares);
  // Near 1, the law of cosines keeps the digits that the rounding of the products would lose.
  const bool is_near = error_squares < std::min(a_squares, b_squares) / 4;
  const Exact cosine = is_near ? 1 - (error_squares - (a - b) * (a - b)) / (2 * a * b) : products / (a * b);
  return std::clamp(static_cast<double>(cosine), -1.0, 1.0);
}

Comparison compare(const float* a, const float* b, std::size_t count) {
  const auto& passes = kernels<ComparisonKernels>();
  Comparison result;
  for (std::size_t done = 0; done < count; done += kMaxSummedValues) {
    const std::size_t span = std::min(kMaxSummedValues, count - done);
    CarefulErrorSums found;
    passes.sum_quickly(a + done, b + done, span, found.sums);
    if (found.sums.is_sound()) {
      result.add(found.sums, span);
      continue;
    }
    passes.sum_floats(a + done, b + done, span, found);
    result.merge(comparison_of(found.sums, found.finite, found.nonfinite_changed));
  }
  return result;
}

Comparison compare(const double* a, const double* b, std::size_t count) {
  Comparison result;
  for (std::size_t done = 0; done < count; done += kMaxSummedValues) {
    const std::size_t span = std::min(kMaxSummedValues, count - done);
    CarefulErrorSums found;
    kernels<ComparisonKernels>().sum_doubles(a + done, b + done, span, found);
    const bool fits = squares_fit_float64(found.largest_a) && squares_fit_float64(found.largest_b) &&
                      squares_fit_float64(found.sums.max_error);
    result.merge(fits ? comparison_of(found.sums, found.finite, found.nonfinite_changed)
                      : compare_one_by_one(a + done, b + done, span));
  }
  return result;
}

Comparison compare(const Exact* a, const Exact* b, std::size_t count) { return compare_one_by_one(a, b, count); }

}  // namespace weighbridge
