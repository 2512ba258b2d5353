#include "api/operation.h"

namespace weighbridge {

std::vector<Operation> check_operations() { return {}; }

}  // namespace weighbridge
