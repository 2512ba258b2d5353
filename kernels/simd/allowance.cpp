#include "kernels/allowance.h"

#include "kernels/simd/running_sum.h"

namespace weighbridge {
namespace {

// `values` where both sides are finite, and zero elsewhere. Floats do without, for speed.
template <class T>
Batch<T> where_finite(Batch<T> a, Batch<T> b, Batch<T> values) {
  if constexpr (std::is_same_v<T, float>) return values;
  return xsimd::select(is_finite(a) & is_finite(b), values, Batch<T>(T{0}));
}

// Calls visit(load, add_to) for each batch of `count` values: load(p) reads it from the array p, and add_to(p, batch)
// adds to it there. Lanes past the end read as zero and are not written. Returns how many there were.
template <class T, class Visit>
std::size_t for_each_position(std::size_t count, const Visit& visit) {
  constexpr std::size_t kSize = Batch<T>::size;
  std::size_t at = 0;
  for (; at + kSize <= count; at += kSize) {
    visit([at](const T* from) { return load<T>(from + at); },
          [at](T* to, Batch<T> values) { store(load<T>(to + at) + values, to + at); });
  }
  const std::size_t rest = count - at;
  if (rest == 0) return 0;
  visit([at, rest](const T* from) { return load_first(from + at, rest, T{0}); },
        [at, rest](T* to, Batch<T> values) {
          T lanes[kSize];
          store(values, lanes);
          for (std::size_t i = 0; i < rest; ++i) to[at + i] += lanes[i];
        });
  return kSize - rest;
}

template <class T>
[[gnu::flatten]] void add_steps(const T* a, const T* b, const T* steps, std::size_t count, double allowed_steps,
                                T* allowed, StepSums& sums) {
  const Batch<T> zero(T{0});
  const Batch<T> factor(static_cast<T>(allowed_steps * allowed_steps));
  RunningSum<T> squares;
  Batch<T> largest = zero;
  for_each_position<T>(count, [&](const auto& load_from, const auto& add_to) {
    const Batch<T> x = load_from(a);
    const Batch<T> y = load_from(b);
    const Batch<T> step = where_finite(x, y, xsimd::abs(load_from(steps)));
    const Batch<T> ratio = xsimd::select(step > zero, xsimd::abs(x - y) / step, zero);
    squares.add_product(ratio, ratio);
    largest = xsimd::max(largest, ratio);
    add_to(allowed, step * step * factor);
  });
  sums.squares += squares.total();
  const double top = highest_lane(largest);
  sums.largest = top > sums.largest ? top : sums.largest;
}

template <class T, bool kHasSteps>
[[gnu::flatten]] void sum_run(const T* a, const T* b, const T* allowed, std::size_t count, SquaredAllowance allowance,
                              T* columns, AllowanceSums& sums) {
  const Batch<T> relative(static_cast<T>(allowance.relative));
  const Batch<T> floor(static_cast<T>(allowance.floor));
  const Batch<T> in_columns(static_cast<T>(allowance.relative_in_columns));
  Batch<T> signal(T{0});
  Batch<T> errors(T{0});
  Batch<T> allowances(T{0});
  Mask<T> exceeds(false);
  const std::size_t padding = for_each_position<T>(count, [&](const auto& load_from, const auto& add_to) {
    const Batch<T> x = load_from(a);
    const Batch<T> y = load_from(b);
    const Batch<T> error = where_finite(x, y, (x - y) * (x - y));
    const Batch<T> square = where_finite(x, y, x * x);
    Batch<T> limit = multiply_add(square, relative, floor);
    if constexpr (kHasSteps) limit += load_from(allowed);
    if constexpr (kHasSteps) signal += square;
    errors += error;
    allowances += limit;
    exceeds = exceeds | (error > limit);
    add_to(columns, error - (kHasSteps ? multiply_add(square, in_columns, limit) : limit));
  });
  if constexpr (kHasSteps) sums.signal += lane_sum(signal);
  sums.has_excess = xsimd::any(exceeds);
  sums.error += lane_sum(errors);
  sums.allowed += lane_sum(allowances) - static_cast<double>(padding) * static_cast<T>(allowance.floor);
}

template <class T>
void add_run(const T* a, const T* b, const T* allowed, std::size_t count, SquaredAllowance allowance, T* columns,
             AllowanceSums& sums) {
  (allowed != nullptr ? sum_run<T, true> : sum_run<T, false>)(a, b, allowed, count, allowance, columns, sums);
}

template <class T>
std::size_t find_error(const T* a, const T* b, std::size_t count, T error) {
  constexpr std::size_t kSize = Batch<T>::size;
  for (std::size_t at = 0; at < count; at += kSize) {
    const bool is_whole = at + kSize <= count;
    if (is_whole && !xsimd::any(xsimd::abs(load<T>(a + at) - load<T>(b + at)) >= Batch<T>(error))) continue;
    for (std::size_t i = at; i < at + kSize && i < count; ++i) {
      const T distance = a[i] > b[i] ? a[i] - b[i] : b[i] - a[i];
      if (distance >= error && __builtin_isfinite(a[i]) && __builtin_isfinite(b[i])) return i;
    }
  }
  return count;
}

template <class T>
constexpr AllowanceKernels<T> kAllowanceKernels{add_steps<T>, add_run<T>, find_error<T>};

}  // namespace

template <>
const AllowanceKernels<float>& built_for<AllowanceKernels<float>, kIsa>() {
  return kAllowanceKernels<float>;
}

template <>
const AllowanceKernels<double>& built_for<AllowanceKernels<double>, kIsa>() {
  return kAllowanceKernels<double>;
}

}  // namespace weighbridge
