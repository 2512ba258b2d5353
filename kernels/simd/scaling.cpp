#include "kernels/scaling.h"

#include "kernels/simd/codec.h"

namespace weighbridge {
namespace {

constexpr std::size_t kLongestPickedRun = 2 * kLanes;

// offsets[block][i] = i / block, over as many cells as a batch has lanes.
struct CellOffsets {
  alignas(64) std::int32_t offsets[kLongestPickedRun + 1][kLongestPickedRun * kLanes]{};
  constexpr CellOffsets() {
    for (std::size_t block = 1; block <= kLongestPickedRun; ++block) {
      for (std::size_t i = 0; i < block * kLanes; ++i) offsets[block][i] = static_cast<std::int32_t>(i / block);
    }
  }
};

// From the start of `cell` on. Returns where the last whole batch ends.
template <class Whole>
std::size_t pick_batches(std::size_t block, std::size_t first, std::size_t cell, std::size_t count,
                         const Whole& batch) {
  static constexpr CellOffsets kCells;
  for (const std::size_t end = count - (count - first) % kLanes; first < end; cell += kLanes) {
    const std::size_t length = block * kLanes < end - first ? block * kLanes : end - first;
    for (std::size_t i = 0; i < length; i += kLanes) {
      batch(first + i,
            [&](const float* cells) { return look_up16(load<std::int32_t>(kCells.offsets[block] + i), cells + cell); });
    }
    first += length;
  }
  return first;
}

// Goes over [0, count). Short runs of floats go to batch(first, pick), where pick(cells) has the cell of each lane. All
// else goes to run(first, length, cell), in runs that lie in one cell.
template <class T, class Whole, class Run>
void for_each_run(std::uint64_t block, std::uint64_t phase, std::size_t count, const Whole& batch, const Run& run) {
  for (std::size_t first = 0, cell = 0; first < count;) {
    const std::uint64_t length = (cell + 1) * block - phase - first;
    if constexpr (std::is_same_v<T, float>) {
      if (length == block && block <= kLongestPickedRun && first + kLanes <= count) {
        first = pick_batches(block, first, cell, count, batch);
        cell = (phase + first) / block;
        continue;
      }
    }
    run(first, length < count - first ? length : count - first, cell);
    first += length;
    ++cell;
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
constexpr ScalingKernels<T> kScalingKernels{spread<T>, scale_each<T>, scale_runs<T>};

}  // namespace

template <>
const ScalingKernels<float>& built_for<ScalingKernels<float>, kIsa>() {
  return kScalingKernels<float>;
}

template <>
const ScalingKernels<double>& built_for<ScalingKernels<double>, kIsa>() {
  return kScalingKernels<double>;
}

// Zero points may be integers, and are spread as such.
template <>
const ScalingKernels<std::int64_t>& built_for<ScalingKernels<std::int64_t>, kIsa>() {
  static constexpr ScalingKernels<std::int64_t> kTable{.spread = spread<std::int64_t>};
  return kTable;
}

}  // namespace weighbridge
