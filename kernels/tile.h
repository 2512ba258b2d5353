#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/round_mode.h"

namespace weighbridge {

// The steps from which a view's values are computed, for T of float, double or std::int64_t.
template <class T>
struct TileKernels {
  void (*from_floats)(const float* in, std::size_t count, T* out);
  void (*from_doubles)(const double* in, std::size_t count, T* out);
  void (*from_integers)(const std::int64_t* in, std::size_t count, bool is_signed, T* out);
  // out[i] = in[i * stride]
  void (*take_every)(const T* in, std::int64_t stride, std::size_t count, T* out);
  // out[c * out_stride + r] = in[r * in_stride + c]
  void (*transpose)(const T* in, std::size_t in_stride, std::size_t rows, std::size_t columns, T* out,
                    std::size_t out_stride);
};

struct CodeKernels {
  // Reverses each run of `width` (2, 4 or 8) bytes.
  void (*swap_bytes)(const std::byte* in, std::size_t count, std::size_t width, std::byte* out);
  // The `bits` bits at `shift` of each 32-bit word of `low`, continued in `high` when they cross its end.
  void (*word_fields)(const std::byte* low, const std::byte* high, unsigned shift, unsigned bits, std::size_t count,
                      float* out);
  // The low eight bits of each code.
  void (*to_bytes)(const float* codes, std::size_t count, std::uint8_t* out);
  // Replaces each code by its entry.
  void (*look_up)(float* values, std::size_t count, const float* table, std::size_t entries);
  // Rounds to an integer within [lowest, highest]; NaN stays.
  void (*round)(double* values, std::size_t count, RoundMode mode, double lowest, double highest);
};

}  // namespace weighbridge
