#pragma once

#include <string>

#include "decoders/parts.h"

namespace weighbridge {

// Closes a file descriptor. One below 0 is a failed open, and is left alone.
class OpenFile {
 public:
  explicit OpenFile(int descriptor) : descriptor_(descriptor) {}
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile();

  int descriptor() const { return descriptor_; }
  // The whole file, read-only. The mapping outlives this object. `path` is for errors.
  Part map(const std::string& path, std::string name) const;

 private:
  int descriptor_;
};

}  // namespace weighbridge
