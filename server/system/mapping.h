#pragma once

#include <cstdint>

#include "decoders/bytes.h"
#include "server/system/file.h"

namespace weighbridge {

// A read-only range of addresses that shows zeros, until part of a file is put behind it.
class Mapping {
 public:
  explicit Mapping(std::uint64_t size);
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping();

  Bytes bytes() const { return {address_, size_}; }

  // The first `size` bytes become those of `file` from `offset`, which is a multiple of the page size.
  void show(const File& file, std::uint64_t offset, std::uint64_t size);
  // Whether any of the zeros from `offset` on has been read.
  bool zeros_were_read(std::uint64_t offset) const;

 private:
  std::byte* address_;
  std::uint64_t size_;
};

}  // namespace weighbridge
