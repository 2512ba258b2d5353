#include "api/operation.h"

namespace weighbridge {

std::vector<Operation> catalogue_operations() { return {}; }

}  // namespace weighbridge
