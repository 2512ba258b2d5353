#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace weighbridge {

// Values in a tile: few enough that several tiles stay in the first-level cache, and a multiple of every block.
inline constexpr std::size_t kTileValues = 2048;
inline constexpr std::size_t kMaxBlockValues = 256;

// The narrowest machine type that holds every value exactly.
enum class Lane : std::uint8_t { Float32, Float64, Int64, Uint64 };

enum class Family : std::uint8_t { Bool, Signed, Unsigned, Float, Block };

// The two factors of a value in a block type.
enum class BlockField : std::uint8_t { Code, Scale };

struct Sums;

// One row of the type table (simd/type_table.cpp). A block is the least whole number of bytes that holds whole
// values: 2 values in 1 byte for int4, 32 in 18 for q4_0. Values narrower than a byte fill it from the lowest bit.
struct ElementType {
  std::string_view name;
  Family family;
  Lane lane;
  std::uint16_t block_values;
  std::uint16_t block_bytes;

  // Writes whole blocks as values of the lane's type. Nothing needs alignment, and nothing is touched past the end.
  void (*decode)(const std::byte* blocks, std::size_t count, void* out);
  // Writes bytes_for(count) bytes from doubles, or from 64-bit integers where that is the lane. Floats and blocks round
  // to nearest, and a block type takes whole blocks. False when the type cannot hold some value; null when it is only
  // ever read.
  bool (*encode)(const void* values, std::size_t count, std::byte* out) = nullptr;
  // Decodes and adds up in one pass (see moments.h); null where that is not faster than going through a tile.
  void (*sum)(const std::byte* blocks, std::size_t values, Sums& out) = nullptr;
  // Block types only: each value's code or scale.
  void (*decode_field)(const std::byte* blocks, std::size_t count, BlockField field, float* out) = nullptr;
  // Block types only: the offsets of their float16 fields, which a big-endian file swaps; -1 where there is none.
  std::int16_t half_fields[2] = {-1, -1};

  bool is_integer() const { return family <= Family::Unsigned; }
  double bits_per_value() const { return 8.0 * block_bytes / block_values; }
  // Bytes that `values` values need. Only a block type fills its last block.
  std::uint64_t bytes_for(std::uint64_t values) const {
    const std::uint64_t rest = values % block_values;
    const std::uint64_t last =
        family == Family::Block && rest != 0 ? block_bytes : (rest * block_bytes + block_values - 1) / block_values;
    return values / block_values * block_bytes + last;
  }
};

struct TypeTable {
  std::span<const ElementType> rows;
};

// Names are the report's: bool, int2..int8, int16, int24, int32, int48, int64, the same as uint, float16, bfloat16,
// float32, float64, float8_e4m3fn, float8_e4m3fnuz, float8_e5m2, float8_e5m2fnuz, float8_e8m0, float6_e2m3,
// float6_e3m2, float4_e2m1, and ggml's blocks in lower case. Three more name a storage order, not a dtype:
// uint4_high_first (bitsandbytes), uint4_interleaved (AWQ's 0,4,1,5,2,6,3,7) and bfloat16_wide (TOSA 0.x).
const ElementType* find_element_type(std::string_view name);
// For a name written in the source; throws std::logic_error if there is no such row.
const ElementType& element_type(std::string_view name);

}  // namespace weighbridge
