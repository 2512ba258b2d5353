#include "server/system/allocator.h"

#ifdef WEIGHBRIDGE_MIMALLOC
#include <mimalloc.h>
#endif

namespace weighbridge {

void prefer_huge_pages() {
#ifdef WEIGHBRIDGE_MIMALLOC
  mi_option_set_enabled_default(mi_option_large_os_pages, true);
#endif
}

}  // namespace weighbridge
