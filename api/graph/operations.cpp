#include "api/operation.h"

namespace weighbridge {

std::vector<Operation> graph_operations() { return {}; }

}  // namespace weighbridge
