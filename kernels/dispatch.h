#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace weighbridge {

enum class Isa : std::uint8_t { Sse42, Avx2, Avx512, Neon };

std::string_view isa_name(Isa isa);

// What this processor runs, narrowest first.
std::span<const Isa> supported_isas();

// The widest supported set, capped by WEIGHBRIDGE_SIMD. Throws std::runtime_error for a value that names none.
Isa active_isa();

// A family of kernels is a struct of function pointers. Its source in simd/ specialises this for `kIsa`.
template <class Table, Isa>
const Table& built_for();

template <class Table>
const Table& kernels([[maybe_unused]] Isa isa) {
#if defined(__aarch64__)
  return built_for<Table, Isa::Neon>();
#else
  if (isa == Isa::Avx512) return built_for<Table, Isa::Avx512>();
  return isa == Isa::Avx2 ? built_for<Table, Isa::Avx2>() : built_for<Table, Isa::Sse42>();
#endif
}

template <class Table>
const Table& kernels() {
  static const Table& active = kernels<Table>(active_isa());
  return active;
}

}  // namespace weighbridge
