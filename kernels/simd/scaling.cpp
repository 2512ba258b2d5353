#include "kernels/scaling.h"

#include "kernels/simd/quick_sums.h"

namespace weighbridge {
namespace {

constexpr std::size_t kLongestPickedRun = 2 * kLanes;

// The cell of each value, counted from the start of a period: as many short runs as look_up16 can span, or one long
// one.
struct CellOffsets {
  static constexpr std::size_t kShortRuns = 8;

  alignas(64) std::int32_t of_short_runs[kLongestPickedRun + 1][kShortRuns * kLongestPickedRun + kLanes]{};
  alignas(64) std::int32_t of_long_run[kLongestSummedRun + kLanes]{};  // A shorter one starts further on.

  constexpr CellOffsets() {
    for (std::size_t block = 2; block <= kLongestPickedRun; ++block) {
      for (std::size_t i = 0; i < kShortRuns * block + kLanes; ++i)
        of_short_runs[block][i] = static_cast<std::int32_t>(i / block);
    }
    for (int lane = 0; lane < kLanes; ++lane) of_long_run[kLongestSummedRun + lane] = 1;
  }
};

constexpr CellOffsets kCellOffsets;

// Follows runs of 2 to kLongestSummedRun values, batch by batch.
class CellWalk {
 public:
  CellWalk(std::size_t block, std::size_t phase)
      : runs_(block <= kLongestPickedRun ? CellOffsets::kShortRuns : 1),
        period_(runs_ * block),
        end_(runs_ > 1 ? kCellOffsets.of_short_runs[block] + period_ : kCellOffsets.of_long_run + kLongestSummedRun),
        offsets_(end_ - period_ + phase) {}

  // Returns a function from an array of cells to the cell of each lane of the next batch.
  auto next() {
    if (offsets_ >= end_) {
      offsets_ -= period_;
      cell_ += runs_;
    }
    offsets_ += kLanes;
    return [offsets = offsets_ - kLanes, cell = cell_](const float* cells) {
      return look_up16(load<std::int32_t>(offsets), cells + cell);
    };
  }

  // With very short runs, the cells are as many bytes as the codes.
  void prefetch(const float* cells) const { prefetch_after<1>(reinterpret_cast<const Byte*>(cells + cell_)); }

 private:
  std::size_t runs_;
  std::size_t period_;
  const std::int32_t* end_;
  const std::int32_t* offsets_;
  std::size_t cell_ = 0;
};

// Goes over [0, count). Short runs of floats go to batch(first, pick), with a pick of CellWalk. All else goes to
// run(first, length, cell), in runs that lie in one cell.
template <class T, class Whole, class Run>
void for_each_run(std::uint64_t block, std::uint64_t phase, std::size_t count, const Whole& batch, const Run& run) {
  std::size_t first = 0;
  if constexpr (std::is_same_v<T, float>) {
    if (block > 1 && block <= kLongestPickedRun) {
      for (CellWalk walk(block, phase); first + kLanes <= count; first += kLanes) batch(first, walk.next());
    }
  }
  for (std::size_t cell = (phase + first) / block; first < count; ++cell) {
    const std::uint64_t length = (cell + 1) * block - phase - first;
    run(first, length < count - first ? length : count - first, cell);
    first += length;
  }
}

template <class T>
[[gnu::flatten]] void spread(const T* cells, std::uint64_t block, std::uint64_t phase, std::size_t count, T* out) {
  constexpr std::size_t kSize = Batch<T>::size;
  const auto batch = [&](std::size_t first, const auto& pick) { store(pick(cells), out + first); };
  for_each_run<T>(block, phase, count, batch, [&](std::size_t first, std::size_t length, std::size_t cell) {
    const std::size_t end = first + length;
    if (end + kSize > count) {
      for (std::size_t i = first; i < end; ++i) out[i] = cells[cell];
      return;
    }
    // What spills past a short run is overwritten by the next.
    const Batch<T> value(cells[cell]);
    std::size_t i = first;
    do {
      store(value, out + i);
    } while ((i += kSize) < end);
  });
}

template <class T, class Code>
Batch<T> load_codes(const Code* codes) {
  if constexpr (std::is_same_v<Code, T>) {
    return load<T>(codes);
  } else {
    const auto* bytes = reinterpret_cast<const Byte*>(codes);
    prefetch_after<1>(bytes);
    return xsimd::to_float(std::is_signed_v<Code> ? widen_i8(bytes) : widen_u8(bytes));
  }
}

// Calls work(codes, less_zero). `codes` points to their type, and less_zero(code, get) takes get(zeros) off a code.
template <class T, class Work>
void with_codes(Codes codes, const T* zeros, const Work& work) {
  const auto with_type = [&]<class Code>(Code) {
    const auto* typed = static_cast<const Code*>(codes.first);
    if (zeros == nullptr) return work(typed, [](auto code, const auto&) { return code; });
    work(typed, [zeros](auto code, const auto& get) { return code - get(zeros); });
  };
  if constexpr (std::is_same_v<T, float>) {
    if (codes.kind == Codes::Kind::Int8) return with_type(std::int8_t{});
    if (codes.kind == Codes::Kind::Uint8) return with_type(std::uint8_t{});
  }
  with_type(T{});
}

template <class T>
[[gnu::flatten]] void scale_each(Codes given, const T* scales, const T* zeros, std::size_t count, T* out) {
  with_codes(given, zeros, [=](const auto* codes, const auto& less_zero) {
    std::size_t i = 0;
#pragma GCC unroll 4
    for (; i + Batch<T>::size <= count; i += Batch<T>::size) {
      const auto batch = [i](const T* factors) { return load<T>(factors + i); };
      store(less_zero(load_codes<T>(codes + i), batch) * batch(scales), out + i);
    }
    for (; i < count; ++i)
      out[i] = less_zero(static_cast<T>(codes[i]), [i](const T* factors) { return factors[i]; }) * scales[i];
  });
}

template <class T>
[[gnu::flatten]] void scale_runs(Codes given, const T* scales, const T* zeros, std::uint64_t block, std::uint64_t phase,
                                 std::size_t count, T* out) {
  constexpr std::size_t kSize = Batch<T>::size;
  with_codes(given, zeros, [=](const auto* codes, const auto& less_zero) {
    const auto scaled = [=](std::size_t i, const auto& pick) {
      return less_zero(load_codes<T>(codes + i), pick) * pick(scales);
    };
    const auto batch = [=](std::size_t first, const auto& pick) { store(scaled(first, pick), out + first); };
    for_each_run<T>(block, phase, count, batch, [=](std::size_t first, std::size_t length, std::size_t cell) {
      const T scale = scales[cell];
      const T zero = zeros != nullptr ? zeros[cell] : T{0};
      const std::size_t end = first + length;
      if (length < kSize) {
        for (std::size_t i = first; i < end; ++i) out[i] = (static_cast<T>(codes[i]) - zero) * scale;
        return;
      }
      // The last batch may overlap the one before, so it is read before that is written.
      const auto in_cell = [=](std::size_t i) { return (load_codes<T>(codes + i) - Batch<T>(zero)) * Batch<T>(scale); };
      const Batch<T> last = in_cell(end - kSize);
      for (std::size_t i = first; i + kSize < end; i += kSize) store(in_cell(i), out + i);
      store(last, out + end - kSize);
    });
  });
}

template <class T>
void scale(Codes codes, const AffineFactors<T>& factors, std::size_t count, T* out) {
  if (factors.block == 1) return scale_each(codes, factors.scales, factors.zeros, count, out);
  scale_runs(codes, factors.scales, factors.zeros, factors.block, factors.phase, count, out);
}

[[gnu::flatten]] void sum_scaled(Codes given, const AffineFactors<float>& factors, std::size_t count, Sums& out) {
  with_codes(given, factors.zeros, [&](const auto* codes, const auto& less_zero) {
    const auto sum = [&](const auto& pick_at) {
      QuickSums sums;
      std::size_t i = 0;
      const auto next = [&] {
        const auto pick = pick_at(i);
        const Floats values = less_zero(load_codes<float>(codes + i), pick) * pick(factors.scales);
        i += kLanes;
        return values;
      };
      sums.add_steps<1>(count / (2 * kLanes), [&] {
        const Floats a = next();
        const Floats b = next();
        sums.add_pair(a, b, a, b);
      });
      sums.finish(out);
    };
    if (factors.block == 1)
      return sum([](std::size_t i) { return [i](const float* each) { return load<float>(each + i); }; });
    CellWalk walk(factors.block, factors.phase);
    sum([&](std::size_t) {
      walk.prefetch(factors.scales);
      return walk.next();
    });
  });
}

}  // namespace

template <>
const ScalingKernels<float>& built_for<ScalingKernels<float>, kIsa>() {
  static constexpr ScalingKernels<float> kTable{spread<float>, scale<float>, sum_scaled};
  return kTable;
}

template <>
const ScalingKernels<double>& built_for<ScalingKernels<double>, kIsa>() {
  static constexpr ScalingKernels<double> kTable{.spread = spread<double>, .scale = scale<double>};
  return kTable;
}

// Zero points may be integers, and are spread as such.
template <>
const ScalingKernels<std::int64_t>& built_for<ScalingKernels<std::int64_t>, kIsa>() {
  static constexpr ScalingKernels<std::int64_t> kTable{.spread = spread<std::int64_t>};
  return kTable;
}

}  // namespace weighbridge
