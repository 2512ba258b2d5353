// No instruction set counts faster than scalar increments do.
#include "kernels/counting.h"

#include <cstring>

namespace weighbridge {
namespace {

// Codes are loaded in pairs, which leaves the load ports to the counters.
template <class Code, class Pair>
void count_each(const std::byte* codes, std::size_t count, std::uint32_t* tables, std::size_t stride) {
  constexpr std::size_t kStep = 16;
  const auto at = [codes]<class Word>(std::size_t i, Word word) {
    std::memcpy(&word, codes + i * sizeof(Code), sizeof word);
    return word;
  };
  std::uint32_t* const table[kCountTables] = {tables, tables + stride, tables + 2 * stride, tables + 3 * stride};
  std::size_t i = 0;
  for (; i + kStep <= count; i += kStep) {
    __builtin_prefetch(codes + i * sizeof(Code) + 2048);
#pragma GCC unroll 16
    for (std::size_t k = 0; k < kStep; k += 2) {
      const Pair pair = at(i + k, Pair{});
      ++table[k % kCountTables][static_cast<Code>(pair)];
      ++table[(k + 1) % kCountTables][pair >> 8 * sizeof(Code)];
    }
  }
  for (; i < count; ++i) ++tables[at(i, Code{})];
}

}  // namespace

void count_stored_codes(const std::byte* codes, std::size_t code_bytes, std::size_t count, std::uint32_t* tables,
                        std::size_t stride) {
  (code_bytes == 1 ? count_each<std::uint8_t, std::uint16_t>
                   : count_each<std::uint16_t, std::uint32_t>)(codes, count, tables, stride);
}

}  // namespace weighbridge
