#include "server/upload/window.h"

#include <memory>

#include <sys/mman.h>
#include <unistd.h>

#include "decoders/error.h"
#include "server/system/mapping_guard.h"

namespace weighbridge {

void read_window(const File& file, std::uint64_t from, std::uint64_t to, const std::function<void(Bytes)>& read) {
  const std::uint64_t page_start = from - from % getpagesize();
  const std::uint64_t size = to - page_start;
  void* address = mmap(nullptr, size, PROT_READ, MAP_SHARED, file.descriptor(), static_cast<off_t>(page_start));
  if (address == MAP_FAILED) fail_with_errno("map", file.path());
  const std::shared_ptr<void> mapping(address, [size](void* start) { munmap(start, size); });
  const Bytes pages(address, size);
  MappingGuard guard;
  guard.watch({pages});
  read(pages.from(from - page_start, "the upload"));
  if (!guard.intact()) fail(Failure::Internal, "the server's disk lost part of the upload: send it again");
}

}  // namespace weighbridge
