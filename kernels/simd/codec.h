// Makes the functions of a type-table row from a codec: a struct that says how 32 values lie in memory.
//
//   kValues, kBytes     one step: a whole number of blocks, and of groups of 32 values
//   kSlack              bytes that it may read past a step
//   open(step)          optional: what its groups share, which they then get in place of the step
//   group(step, s)      returns a function from i, a multiple of kLanes below 32, to the Lanes at 32 * s + i
#pragma once

#include "kernels/element_type.h"
#include "kernels/simd/simd.h"

namespace weighbridge {
inline namespace WEIGHBRIDGE_ISA {

inline constexpr int kGroupValues = 32;

// Whatever a caller leaves unused is never computed.
struct Lanes {
  Floats value;
  Ints code = Ints(0);
  Floats scale = Floats(0.0F);
};

// Far enough ahead to hide the latency of memory, and across the page ends where the processor's own prefetch stops.
inline constexpr std::size_t kPrefetchDistance = 4096;

template <std::size_t kBytes>
inline void prefetch_after(const Byte* step) {
#pragma GCC unroll 8
  for (std::size_t line = 0; line < kBytes; line += 64) __builtin_prefetch(step + kPrefetchDistance + line);
}

template <class Codec>
inline auto opened(const Byte* step) {
  if constexpr (requires { Codec::open(step); }) {
    return Codec::open(step);
  } else {
    return step;
  }
}

// Calls take(Lanes, Lanes) for each two batches of one step, in order.
template <class Codec, class Take>
inline void for_each_pair(const Byte* step, const Take& take) {
  prefetch_after<Codec::kBytes>(step);
  const auto shared = opened<Codec>(step);
  // Unrolled, a group's offsets and shifts are constants. Narrow batches would make too much code of that.
  const auto take_group = [&](int s) __attribute__((always_inline)) {
    const auto lanes_at = Codec::group(shared, s);
#pragma GCC unroll 4
    for (int i = 0; i < kGroupValues; i += 2 * kLanes) take(lanes_at(i), lanes_at(i + kLanes));
  };
  if constexpr (kLanes >= 8) {
#pragma GCC unroll 8
    for (int s = 0; s < Codec::kValues / kGroupValues; ++s) take_group(s);
  } else {
#pragma GCC unroll 1
    for (int s = 0; s < Codec::kValues / kGroupValues; ++s) take_group(s);
  }
}

// Runs decode_steps(in, steps, out) over `values` values in `bytes` bytes. The end goes through padded copies.
template <class Out, std::size_t kValues, std::size_t kBytes, std::size_t kSlack, class DecodeSteps>
inline void decode_padded(const Byte* in, std::size_t bytes, std::size_t values, Out* out, DecodeSteps decode_steps) {
  const std::size_t steps = bytes < kSlack ? 0 : (bytes - kSlack) / kBytes;
  decode_steps(in, steps, out);
  if (steps * kValues == values) return;
  constexpr std::size_t kLastSteps = 1 + (kSlack + kBytes - 1) / kBytes;
  Byte last_in[kLastSteps * kBytes + kSlack] = {};
  Out last_out[kLastSteps * kValues];
  const std::size_t last_values = values - steps * kValues;
  std::memcpy(last_in, in + steps * kBytes, bytes - steps * kBytes);
  decode_steps(last_in, (last_values + kValues - 1) / kValues, last_out);
  std::memcpy(out + steps * kValues, last_out, last_values * sizeof(Out));
}

template <class Codec>
[[gnu::flatten, gnu::noinline]] void decode_steps(const Byte* __restrict in, std::size_t steps, float* __restrict out) {
  for (; steps > 0; --steps, in += Codec::kBytes) {
    for_each_pair<Codec>(in, [&](const Lanes& a, const Lanes& b) {
      store(a.value, out);
      store(b.value, out + kLanes);
      out += 2 * kLanes;
    });
  }
}

template <class Codec, std::size_t kBlockValues, std::size_t kBlockBytes>
void decode_blocks(const std::byte* blocks, std::size_t count, void* out) {
  decode_padded<float, Codec::kValues, Codec::kBytes, Codec::kSlack>(reinterpret_cast<const Byte*>(blocks),
                                                                     count * kBlockBytes, count * kBlockValues,
                                                                     static_cast<float*>(out), decode_steps<Codec>);
}

template <class Codec>
[[gnu::flatten]] void decode_field(const std::byte* blocks, std::size_t count, BlockField field, float* out) {
  static_assert(Codec::kSlack == 0);
  const auto* step = reinterpret_cast<const Byte*>(blocks);
  for (; count > 0; --count, step += Codec::kBytes) {
    const auto shared = opened<Codec>(step);
#pragma GCC unroll 1
    for (int s = 0; s < Codec::kValues / kGroupValues; ++s) {
      const auto lanes_at = Codec::group(shared, s);
#pragma GCC unroll 1
      for (int i = 0; i < kGroupValues; i += kLanes, out += kLanes) {
        const Lanes lanes = lanes_at(i);
        store(field == BlockField::Code ? xsimd::to_float(lanes.code) : lanes.scale, out);
      }
    }
  }
}

}  // namespace WEIGHBRIDGE_ISA
}  // namespace weighbridge
