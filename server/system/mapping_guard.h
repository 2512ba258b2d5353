#pragma once

#include <atomic>
#include <cstdint>
#include <list>
#include <vector>

#include "decoders/bytes.h"

namespace weighbridge {

// Reading a mapped file raises SIGBUS once it has shrunk, or the disk fails. While a guard exists such a read gives
// zeros instead and spoils the guard, so whoever computed from those bytes must ask `intact` before telling anyone.
class MappingGuard {
 public:
  // Until `watch` is called, a fault in any mapping that no other guard watches counts as this one's.
  MappingGuard();
  MappingGuard(const MappingGuard&) = delete;
  MappingGuard& operator=(const MappingGuard&) = delete;
  ~MappingGuard();

  // Each starts a mapping, and they must stay mapped for as long as they are read.
  void watch(std::vector<Bytes> mappings);
  bool intact() const { return intact_; }

 private:
  struct Registry;

  std::vector<Bytes> mappings_;
  std::atomic<bool> intact_ = true;
  std::list<MappingGuard*>::iterator entry_;
};

}  // namespace weighbridge
