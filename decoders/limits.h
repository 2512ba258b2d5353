#pragma once

#include <cstdint>

namespace weighbridge {

// What one model may ask of the reader. Input past any of these is refused with Failure::OverLimit.
struct Limits {
  std::uint64_t header_bytes = std::uint64_t{512} << 20;  // Text that is parsed whole: a JSON header, a pickle, XML.
  std::uint64_t tensors = 4'000'000;
  std::uint64_t nodes = 4'000'000;
  std::uint64_t parts = 100'000;  // Files of a folder or members of an archive.
  std::uint64_t inflated_bytes = std::uint64_t{256} << 30;
  std::uint64_t nesting = 64;
  // Shared, broadcast and sparse tensors describe more values than they store. Allowed: this many beyond 8 a byte.
  std::uint64_t implied_values = std::uint64_t{1} << 35;
};

}  // namespace weighbridge
