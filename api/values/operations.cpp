#include "api/operation.h"

namespace weighbridge {

std::vector<Operation> values_operations() { return {}; }

}  // namespace weighbridge
