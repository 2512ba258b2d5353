#pragma once

#include <algorithm>
#include <cstring>

#include "kernels/element_type.h"

namespace weighbridge {

inline constexpr std::size_t kMaxBlockBytes = 320;

constexpr std::size_t lane_bytes(Lane lane) { return lane == Lane::Float32 ? 4 : 8; }

inline bool is_byte_integer(const ElementType& type) {
  return type.is_integer() && type.family != Family::Bool && type.block_values == 1 && type.block_bytes == 1;
}

// Turns `decode(blocks, block count, out)`, which takes whole blocks, into one for any range of values.
template <class Decode>
void decode_range(const ElementType& type, const std::byte* blocks, std::uint64_t first, std::size_t count, void* out,
                  const Decode& decode) {
  if (type.block_values == 1) return decode(blocks + first * type.block_bytes, count, out);
  const std::size_t width = lane_bytes(type.lane);
  auto* next = static_cast<std::byte*>(out);
  blocks += first / type.block_values * type.block_bytes;
  std::size_t skip = first % type.block_values;
  while (count > 0) {
    std::size_t taken = skip == 0 ? count / type.block_values * type.block_values : 0;
    if (taken > 0) {
      decode(blocks, taken / type.block_values, next);
      blocks += taken / type.block_values * type.block_bytes;
    } else {
      // The last block of a packed integer type may be stored only in part.
      taken = std::min(count, type.block_values - skip);
      std::byte block[kMaxBlockBytes];
      alignas(8) std::byte values[kMaxBlockValues * sizeof(float)];  // Blocks of wider values are far shorter.
      std::memset(block, 0, type.block_bytes);
      std::memcpy(block, blocks, type.bytes_for(skip + taken));
      decode(block, 1, values);
      std::memcpy(next, values + skip * width, taken * width);
      blocks += type.block_bytes;
      skip = 0;
    }
    next += taken * width;
    count -= taken;
  }
}

// Values [first, first + count) of little-endian `blocks`, as the lane's type.
inline void decode_values(const ElementType& type, const std::byte* blocks, std::uint64_t first, std::size_t count,
                          void* out) {
  decode_range(type, blocks, first, count, out, type.decode);
}

}  // namespace weighbridge
