#include "server/upload/window.h"

#include <unistd.h>

#include "decoders/error.h"
#include "server/system/mapping.h"
#include "server/system/mapping_guard.h"

namespace weighbridge {

void read_window(const File& file, std::uint64_t from, std::uint64_t to, const std::function<void(Bytes)>& read) {
  const std::uint64_t page_start = from - from % getpagesize();
  Mapping window(to - page_start);
  window.show(file, page_start, to - page_start);
  MappingGuard guard;
  guard.watch({window.bytes()});
  read(window.bytes().from(from - page_start, "the upload"));
  if (!guard.intact()) fail(Failure::Internal, "the server's disk lost part of the upload: send it again");
}

}  // namespace weighbridge
