#include "server/system/allocator.h"

#ifdef WEIGHBRIDGE_MIMALLOC
#include <mimalloc.h>
#endif

namespace weighbridge {

void prefer_huge_pages() {
#ifdef WEIGHBRIDGE_MIMALLOC
  mi_option_enable(mi_option_large_os_pages);
#endif
}

}  // namespace weighbridge
