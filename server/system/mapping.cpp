#include "server/system/mapping.h"

#include <vector>

#include <sys/mman.h>
#include <unistd.h>

namespace weighbridge {

Mapping::Mapping(std::uint64_t size)
    : address_(static_cast<std::byte*>(mmap(nullptr, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))),
      size_(size) {
  if (address_ == MAP_FAILED) fail_with_errno("reserve", "addresses for an upload");
}

Mapping::~Mapping() { munmap(address_, size_); }

void Mapping::show(const File& file, std::uint64_t offset, std::uint64_t size) {
  if (mmap(address_, size, PROT_READ, MAP_SHARED | MAP_FIXED, file.descriptor(), static_cast<off_t>(offset)) ==
      MAP_FAILED) {
    fail_with_errno("map", file.path());
  }
}

// Anonymous memory is resident from its first read on, and not before.
bool Mapping::zeros_were_read(std::uint64_t offset) const {
  const std::uint64_t page = getpagesize();
  std::vector<unsigned char> resident(1 << 16);
  for (; offset < size_; offset += resident.size() * page) {
    const std::uint64_t length = std::min(size_ - offset, resident.size() * page);
    if (mincore(address_ + offset, length, resident.data()) != 0) return true;
    if (std::any_of(resident.begin(), resident.end(), [](unsigned char state) { return (state & 1) != 0; }))
      return true;
  }
  return false;
}

}  // namespace weighbridge
