// No instruction set counts faster than scalar increments do.
#include "kernels/counting.h"

#include <cstring>

namespace weighbridge {
namespace {

template <class Code>
void count_each(const std::byte* codes, std::size_t count, std::uint32_t* tables, std::size_t stride) {
  constexpr std::size_t kStep = 16;
  const auto code_at = [codes](std::size_t i) {
    Code code;
    std::memcpy(&code, codes + i * sizeof code, sizeof code);
    return code;
  };
  std::uint32_t* const table[kCountTables] = {tables, tables + stride, tables + 2 * stride, tables + 3 * stride};
  std::size_t i = 0;
  for (; i + kStep <= count; i += kStep) {
    __builtin_prefetch(codes + i * sizeof(Code) + 2048);
#pragma GCC unroll 16
    for (std::size_t k = 0; k < kStep; ++k) ++table[k % kCountTables][code_at(i + k)];
  }
  for (; i < count; ++i) ++tables[code_at(i)];
}

}  // namespace

void count_stored_codes(const std::byte* codes, std::size_t code_bytes, std::size_t count, std::uint32_t* tables,
                        std::size_t stride) {
  (code_bytes == 1 ? count_each<std::uint8_t> : count_each<std::uint16_t>)(codes, count, tables, stride);
}

}  // namespace weighbridge
