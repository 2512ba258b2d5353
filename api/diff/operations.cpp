#include "api/operation.h"

namespace weighbridge {

std::vector<Operation> diff_operations() { return {}; }

}  // namespace weighbridge
