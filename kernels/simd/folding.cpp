#include "kernels/folding.h"

#include "kernels/simd/simd.h"

namespace weighbridge {
namespace {

template <class T>
void keep_largest(const T* __restrict values, std::size_t count, MagnitudeKey<T>* __restrict keys) {
  for (std::size_t i = 0; i < count; ++i) {
    const auto bits = read<MagnitudeKey<T>>(values + i);
    const MagnitudeKey<T> key = bits << 1 | bits >> (8 * sizeof(T) - 1);
    keys[i] = key > keys[i] ? key : keys[i];
  }
}

template <class T>
void add_up(const T* __restrict values, std::size_t count, double weight, double* __restrict sums) {
  for (std::size_t i = 0; i < count; ++i) sums[i] += weight * values[i];
}

// The rows are summed in float32 about their own mean, and only then moved to the column's pivot, in float64.
[[gnu::flatten]] void add_rows(const float* rows, std::size_t columns, bool is_first, ColumnSums& sums,
                               std::span<const std::byte> ahead) {
  constexpr std::size_t kRows = ColumnSums::kRows;
  const std::size_t ahead_per_batch = ahead.size() * kLanes / columns;
  for (std::size_t column = 0, fetched = 0; column < columns; column += kLanes) {
    for (; fetched < (column / kLanes + 1) * ahead_per_batch; fetched += 64)
      __builtin_prefetch(ahead.data() + fetched, 0, 2);
    const auto at = [&](std::size_t row) { return load<float>(rows + row * ColumnSums::kRowStride + column); };
    Floats lowest = is_first ? at(0) : load<float>(sums.min + column);
    Floats highest = is_first ? at(0) : load<float>(sums.max + column);
    Ints zeros = is_first ? Ints(0) : load<std::int32_t>(sums.zeros + column);
    // Two rows at a time, so that the chains of additions are half as long.
    Floats centre(0.0F);
#pragma GCC unroll 8
    for (std::size_t row = 0; row < kRows; row += 2) {
      const Floats a = at(row);
      const Floats b = at(row + 1);
      centre += a + b;
      lowest = xsimd::min(lowest, xsimd::min(a, b));
      highest = xsimd::max(highest, xsimd::max(a, b));
      zeros = count_where(count_where(zeros, a == Floats(0.0F)), b == Floats(0.0F));
    }
    centre *= Floats(1.0F / kRows);
    Floats sum(0.0F);
    Floats squares(0.0F);
#pragma GCC unroll 8
    for (std::size_t row = 0; row < kRows; row += 2) {
      const Floats a = at(row) - centre;
      const Floats b = at(row + 1) - centre;
      sum += a + b;
      squares += multiply_add(a, a, b * b);
    }
    const Floats pivot = is_first ? centre : load<float>(sums.pivot + column);
    store(pivot, sums.pivot + column);
    store(lowest, sums.min + column);
    store(highest, sums.max + column);
    store(zeros, sums.zeros + column);
    const auto add_half = [&](auto half, std::size_t first) {
      const Doubles shift = half(centre) - half(pivot);
      const Doubles shifted_sum = multiply_add(shift, Doubles(double{kRows}), half(sum));
      const Doubles shifted_squares = multiply_add(shift, shifted_sum + half(sum), half(squares));
      store(is_first ? shifted_sum : shifted_sum + load<double>(sums.sum + first), sums.sum + first);
      store(is_first ? shifted_squares : shifted_squares + load<double>(sums.squares + first), sums.squares + first);
    };
    add_half([](Floats values) { return low_doubles(values); }, column);
    add_half([](Floats values) { return high_doubles(values); }, column + Doubles::size);
  }
}

template <class T>
constexpr FoldKernels<T> kFoldKernels{keep_largest<T>, add_up<T>};

}  // namespace

template <>
const FoldKernels<float>& built_for<FoldKernels<float>, kIsa>() {
  return kFoldKernels<float>;
}

template <>
const FoldKernels<double>& built_for<FoldKernels<double>, kIsa>() {
  return kFoldKernels<double>;
}

template <>
const ColumnKernels& built_for<ColumnKernels, kIsa>() {
  static constexpr ColumnKernels kTable{add_rows};
  return kTable;
}

}  // namespace weighbridge
