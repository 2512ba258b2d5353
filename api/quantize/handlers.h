#pragma once

#include "api/operation.h"

namespace weighbridge {

Response run_quantize(const Request& request);
Response run_plan(const Request& request);

}  // namespace weighbridge
