#include "server/system/allocator.h"

#include <cstdint>
#include <cstdlib>

#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>

namespace weighbridge {
namespace {

// Address space only. A small model never gets as far as the first huge page, and so does not pay for clearing it.
void* advised_block(std::size_t bytes) {
  constexpr std::uintptr_t kHugePage = 2 << 20;
  void* block = std::malloc(bytes);
  const auto start = reinterpret_cast<std::uintptr_t>(block);
  const std::uintptr_t first = (start / kHugePage + 2) * kHugePage;
  const std::uintptr_t end = (start + bytes) / kHugePage * kHugePage;
  if (block != nullptr && first < end) madvise(reinterpret_cast<void*>(first), end - first, MADV_HUGEPAGE);
  return block;
}

}  // namespace

void prefer_huge_pages() {
  // Large blocks then come from the heap too, and what is freed is used again without a new fault.
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, -1);
  // Under `ulimit -v`, the models need the addresses more.
  rlimit addresses{};
  const bool is_limited = getrlimit(RLIMIT_AS, &addresses) == 0 && addresses.rlim_cur != RLIM_INFINITY;
  void* volatile block = is_limited ? nullptr : advised_block(std::size_t{2} << 30);
  std::free(block != nullptr ? block : advised_block(256 << 20));
}

}  // namespace weighbridge
