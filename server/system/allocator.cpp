#include "server/system/allocator.h"

#include <cstdint>
#include <cstdlib>

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

namespace weighbridge {

void prefer_huge_pages() {
  constexpr int kReserved = 256 << 20;  // Address space only.
  constexpr std::uintptr_t kHugePage = 2 << 20;
  // Large blocks then come from the heap too, and what is freed is used again without a new fault.
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, -1);
  const auto start = reinterpret_cast<std::uintptr_t>(sbrk(0));
  void* volatile reserved = std::malloc(kReserved);
  std::free(reserved);
  // A small model never gets as far as the first huge page, and so does not pay for clearing it.
  const std::uintptr_t first = (start / kHugePage + 2) * kHugePage;
  const auto end = reinterpret_cast<std::uintptr_t>(sbrk(0));
  if (first < end) madvise(reinterpret_cast<void*>(first), end - first, MADV_HUGEPAGE);
}

}  // namespace weighbridge
