#pragma once

#include <bit>
#include <vector>

#include "decoders/format.h"

namespace weighbridge::gguf {

inline constexpr std::string_view kMagic = "GGUF";

struct TensorEntry {
  std::string_view name;
  Shape shape;  // Row-major, the reverse of the file's order.
  std::uint32_t type;
  std::uint64_t offset;
};

struct Header {
  std::uint32_t version;
  std::endian order;
  Value::Map metadata;  // A long array becomes {"type", "count", "first"}.
  std::vector<TensorEntry> tensors;
  std::uint64_t size;  // Without the padding that follows.
};

Header read_header(Bytes file, const Limits& limits);

}  // namespace weighbridge::gguf
