// Most of these are plain loops, which the compiler vectorizes for the instruction set at hand.
#include "kernels/tile.h"

#include "kernels/simd/codec.h"

namespace weighbridge {
namespace {

template <class From, class To>
void convert(const From* __restrict in, std::size_t count, To* __restrict out) {
  for (std::size_t i = 0; i < count; ++i) out[i] = static_cast<To>(in[i]);
}

template <class T>
void from_integers(const std::int64_t* in, std::size_t count, bool is_signed, T* out) {
  if (is_signed) return convert(in, count, out);
  convert(reinterpret_cast<const std::uint64_t*>(in), count, out);
}

template <class T>
[[gnu::flatten]] void take_every(const T* __restrict in, std::int64_t stride, std::size_t count, T* __restrict out) {
  const auto take = [&](std::int64_t step) {
#pragma GCC unroll 4
    for (std::size_t i = 0; i < count; ++i) out[i] = in[static_cast<std::int64_t>(i) * step];
  };
  stride == 2 ? take(2) : take(stride);  // A stride that the compiler knows becomes a shuffle.
}

template <class T>
[[gnu::flatten]] void transpose(const T* in, std::size_t in_stride, std::size_t rows, std::size_t columns, T* out,
                                std::size_t out_stride) {
  std::size_t done_rows = 0;
  std::size_t done_columns = 0;
  if constexpr (std::is_same_v<T, float>) {
    done_rows = rows / kLanes * kLanes;
    done_columns = columns / 4 * 4;
    for (std::size_t column = 0; column < done_columns; column += 4) {
      for (std::size_t row = 0; row < done_rows; row += kLanes) {
        const Quad turned = load_transposed(in + row * in_stride + column, in_stride * sizeof(float));
        for (std::size_t k = 0; k < 4; ++k) store(turned.batch[k], out + (column + k) * out_stride + row);
      }
    }
  }
  for (std::size_t column = done_rows == rows ? done_columns : 0; column < columns; ++column) {
    for (std::size_t row = column < done_columns ? done_rows : 0; row < rows; ++row) {
      out[column * out_stride + row] = in[row * in_stride + column];
    }
  }
}

template <std::size_t kWidth>
struct Reversal {
  Byte bytes[sizeof(Floats)]{};
  constexpr Reversal() {
    for (std::size_t k = 0; k < sizeof bytes; ++k) bytes[k] = k % 16 ^ (kWidth - 1);
  }
};

template <std::size_t kWidth>
void reverse_each(const std::byte* in, std::size_t count, std::byte* out) {
  static constexpr Reversal<kWidth> kReversal;
  std::size_t i = 0;
  for (; i + sizeof(Floats) <= count * kWidth; i += sizeof(Floats)) {
    prefetch_after<1>(reinterpret_cast<const Byte*>(in + i));
    store(shuffle_bytes(load<float>(in + i), kReversal.bytes), out + i);
  }
  for (; i < count * kWidth; ++i) out[i] = in[i ^ (kWidth - 1)];
}

void swap_bytes(const std::byte* in, std::size_t count, std::size_t width, std::byte* out) {
  (width == 2 ? reverse_each<2> : width == 4 ? reverse_each<4> : reverse_each<8>)(in, count, out);
}

void word_fields(const std::byte* low, const std::byte* high, unsigned shift, unsigned bits, std::size_t count,
                 float* __restrict out) {
  const std::uint32_t mask = (1U << bits) - 1;
  const bool crosses = shift + bits > 32;
  for (std::size_t i = 0; i < count; ++i) {
    std::uint32_t field = read<std::uint32_t>(low + 4 * i) >> shift;
    if (crosses) field |= read<std::uint32_t>(high + 4 * i) << (32 - shift);
    out[i] = static_cast<float>(static_cast<std::int32_t>(field & mask));
  }
}

void to_bytes(const float* __restrict codes, std::size_t count, std::uint8_t* __restrict out) {
  for (std::size_t i = 0; i < count; ++i) out[i] = static_cast<std::uint8_t>(static_cast<std::int32_t>(codes[i]));
}

void look_up(float* values, std::size_t count, const float* table, std::size_t entries) {
  std::size_t i = 0;
  for (; entries == 16 && i + kLanes <= count; i += kLanes) {
    store(look_up16(xsimd::to_int(load<float>(values + i)), table), values + i);
  }
  for (; i < count; ++i) values[i] = table[static_cast<int>(values[i])];
}

void round_values(double* values, std::size_t count, RoundMode mode, double lowest, double highest) {
  for (std::size_t i = 0; i < count; ++i) {
    const double x = values[i] < lowest ? lowest : values[i] > highest ? highest : values[i];
    const double even = __builtin_nearbyint(x);
    const bool goes_up = mode == RoundMode::Up || x > 0;
    const double tie = goes_up ? x + 0.5 : x - 0.5;
    values[i] = (mode != RoundMode::ToEven && __builtin_fabs(x - even) == 0.5 ? tie : even) + 0.0;  // No -0.
  }
}

template <class T>
constexpr TileKernels<T> kTileKernels{convert<float, T>, convert<double, T>, from_integers<T>, take_every<T>,
                                      transpose<T>};

}  // namespace

template <>
const TileKernels<float>& built_for<TileKernels<float>, kIsa>() {
  return kTileKernels<float>;
}

template <>
const TileKernels<double>& built_for<TileKernels<double>, kIsa>() {
  return kTileKernels<double>;
}

template <>
const TileKernels<std::int64_t>& built_for<TileKernels<std::int64_t>, kIsa>() {
  return kTileKernels<std::int64_t>;
}

template <>
const CodeKernels& built_for<CodeKernels, kIsa>() {
  static constexpr CodeKernels kTable{swap_bytes, word_fields, to_bytes, look_up, round_values};
  return kTable;
}

}  // namespace weighbridge
