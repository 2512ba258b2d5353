#include "api/operation.h"

namespace weighbridge {

std::vector<Operation> report_operations() { return {}; }

}  // namespace weighbridge
