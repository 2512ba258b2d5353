#pragma once

#include <cstddef>
#include <cstdint>

namespace weighbridge {

struct Sums;

// An array of cells must be readable this far past its last one, unless each value has its own.
inline constexpr std::size_t kCellSlack = 16;

inline constexpr std::size_t kLongestSummedRun = 1024;

// What is to be scaled: decoded values, which may lie in the output, or, for float, stored bytes.
struct Codes {
  enum class Kind : std::uint8_t { Decoded, Int8, Uint8 };
  const void* first;
  Kind kind = Kind::Decoded;

  template <class T>
  Codes after(std::size_t count) const {
    return {static_cast<const std::byte*>(first) + count * (kind == Kind::Decoded ? sizeof(T) : 1), kind};
  }
};

// Value i is (codes[i] - zeros[cell]) * scales[cell], where cell = (phase + i) / block.
template <class T>
struct AffineFactors {
  const T* scales;
  const T* zeros;  // May be null.
  std::uint64_t block = 1;
  std::uint64_t phase = 0;
};

// For T of float or double.
template <class T>
struct ScalingKernels {
  // out[i] = cells[(phase + i) / block]
  void (*spread)(const T* cells, std::uint64_t block, std::uint64_t phase, std::size_t count, T* out);
  void (*scale)(Codes codes, const AffineFactors<T>& factors, std::size_t count, T* out);
  // For float: the quick pass of moments.h over those values, about zero. It takes a multiple of kSummedStep, in blocks
  // of at most kLongestSummedRun.
  void (*sum)(Codes codes, const AffineFactors<T>& factors, std::size_t count, Sums& out);
};

}  // namespace weighbridge
