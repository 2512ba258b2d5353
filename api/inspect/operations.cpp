#include "api/operation.h"

namespace weighbridge {

std::vector<Operation> inspect_operations() { return {}; }

}  // namespace weighbridge
