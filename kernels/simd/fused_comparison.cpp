#include "kernels/allowance.h"
#include "kernels/simd/codec.h"
#include "kernels/simd/error_sums.h"

namespace weighbridge {
namespace {

template <StoredFloat kType>
constexpr std::size_t kWidth = kType == StoredFloat::Float32 ? 4 : 2;

template <StoredFloat kType>
Floats load_stored(const Byte* from) {
  if constexpr (kType == StoredFloat::Float32) return load<float>(from);
  if constexpr (kType == StoredFloat::Float16) return load_halves(from);
  return bits_as<float>(widen_u16(from) << 16);
}

template <StoredFloat kType>
Floats load_first_stored(const Byte* from, std::size_t count) {
  Byte padded[sizeof(Floats)] = {};
  std::memcpy(padded, from, count * kWidth<kType>);
  return load_stored<kType>(padded);
}

template <StoredFloat kA, StoredFloat kB>
[[gnu::flatten]] void add_run(const std::byte* stored_a, const std::byte* stored_b, std::size_t count,
                              SquaredAllowance allowance, float* columns, ErrorSums& out) {
  constexpr std::size_t kStep = 32;  // A cache line of 16-bit values.
  const auto* a = reinterpret_cast<const Byte*>(stored_a);
  const auto* b = reinterpret_cast<const Byte*>(stored_b);
  const Floats relative(static_cast<float>(-allowance.relative));
  const Floats floor(static_cast<float>(allowance.floor));
  ErrorAccumulator<float> sums;
  const auto with_excess = [&](Floats x, Floats y, Floats column) {
    sums.add(x, y);
    return multiply_add(x - y, x - y, multiply_add(x * relative, x, column - floor));
  };
  const auto add_batch = [&](std::size_t at) {
    store(with_excess(load_stored<kA>(a + at * kWidth<kA>), load_stored<kB>(b + at * kWidth<kB>),
                      load<float>(columns + at)),
          columns + at);
  };
  std::size_t at = 0;
  for (; at + kStep <= count; at += kStep) {
    prefetch_after<kStep * kWidth<kA>>(a + at * kWidth<kA>);
    prefetch_after<kStep * kWidth<kB>>(b + at * kWidth<kB>);
    for (std::size_t lane = 0; lane < kStep; lane += kLanes) add_batch(at + lane);
  }
  for (; at + kLanes <= count; at += kLanes) add_batch(at);
  if (const std::size_t rest = count - at; rest > 0) {
    const Floats last =
        with_excess(load_first_stored<kA>(a + at * kWidth<kA>, rest), load_first_stored<kB>(b + at * kWidth<kB>, rest),
                    load_first(columns + at, rest, 0.0F));
    std::memcpy(columns + at, &last, rest * sizeof(float));
  }
  sums.move_into(out);
}

}  // namespace

template <>
const FusedComparisonKernels& built_for<FusedComparisonKernels, kIsa>() {
  using enum StoredFloat;
  static constexpr FusedComparisonKernels kTable{{
      {add_run<Float32, Float32>, add_run<Float32, Float16>, add_run<Float32, Bfloat16>},
      {add_run<Float16, Float32>, add_run<Float16, Float16>, add_run<Float16, Bfloat16>},
      {add_run<Bfloat16, Float32>, add_run<Bfloat16, Float16>, add_run<Bfloat16, Bfloat16>},
  }};
  return kTable;
}

}  // namespace weighbridge
