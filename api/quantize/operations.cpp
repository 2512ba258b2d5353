#include "api/operation.h"

namespace weighbridge {

std::vector<Operation> quantize_operations() { return {}; }

}  // namespace weighbridge
