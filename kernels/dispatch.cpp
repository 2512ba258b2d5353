#include "kernels/dispatch.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <stdexcept>
#include <string>

namespace weighbridge {
namespace {

constexpr std::array<std::string_view, 4> kNames = {"sse4.2", "avx2", "avx512", "neon"};

Isa choose_isa() {
  const std::span<const Isa> supported = supported_isas();
  if (supported.empty()) throw std::runtime_error("this processor lacks SSE4.2, which Weighbridge needs");
  const char* cap = std::getenv("WEIGHBRIDGE_SIMD");
  if (cap == nullptr || *cap == '\0') return supported.back();
  const auto* named = std::find(kNames.begin(), kNames.end(), cap);
  if (named == kNames.end()) {
    throw std::runtime_error("WEIGHBRIDGE_SIMD is " + std::string(cap) + ", but takes sse4.2, avx2, avx512 or neon");
  }
  const auto wanted = std::find(supported.begin(), supported.end(), static_cast<Isa>(named - kNames.begin()));
  return wanted != supported.end() ? *wanted : supported.back();
}

}  // namespace

std::string_view isa_name(Isa isa) { return kNames[static_cast<std::size_t>(isa)]; }

std::span<const Isa> supported_isas() {
#if defined(__aarch64__)
  static constexpr Isa kAll[] = {Isa::Neon};
  return kAll;
#else
  // The compiler's test, unlike xsimd's, also asks whether the system saves the wide registers.
  // Every processor with AVX2 and FMA has F16C.
  static constexpr Isa kAll[] = {Isa::Sse42, Isa::Avx2, Isa::Avx512};
  const bool sse42 = __builtin_cpu_supports("sse4.2") && __builtin_cpu_supports("popcnt");
  const bool avx2 =
      sse42 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
  const bool avx512 = avx2 && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512cd");
  return std::span(kAll).first(std::size_t{sse42} + std::size_t{avx2} + std::size_t{avx512});
#endif
}

Isa active_isa() {
  static const Isa active = choose_isa();
  return active;
}

}  // namespace weighbridge
