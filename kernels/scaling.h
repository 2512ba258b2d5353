#pragma once

#include <cstddef>
#include <cstdint>

namespace weighbridge {

// An array of cells must be readable this far past its last one.
inline constexpr std::size_t kCellSlack = 16;

// What is to be scaled: decoded values, which may lie in the output, or, for float, stored bytes.
struct Codes {
  enum class Kind : std::uint8_t { Decoded, Int8, Uint8 };
  const void* first;
  Kind kind = Kind::Decoded;
};

// Applying scales and zero points, for T of float or double. `zeros` may be null.
template <class T>
struct ScalingKernels {
  // out[i] = cells[(phase + i) / block]
  void (*spread)(const T* cells, std::uint64_t block, std::uint64_t phase, std::size_t count, T* out);
  // out[i] = (codes[i] - zeros[i]) * scales[i]
  void (*scale_each)(Codes codes, const T* scales, const T* zeros, std::size_t count, T* out);
  // The same with scales and zeros indexed by (phase + i) / block.
  void (*scale_runs)(Codes codes, const T* scales, const T* zeros, std::uint64_t block, std::uint64_t phase,
                     std::size_t count, T* out);
};

}  // namespace weighbridge
