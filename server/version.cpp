#include "server/version.h"

namespace weighbridge {

std::string_view version() { return "0.1.0"; }

}  // namespace weighbridge
