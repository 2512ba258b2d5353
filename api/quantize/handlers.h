#pragma once

#include "api/operation.h"

namespace weighbridge {

Response run_quantize(const Request& request);
Response run_plan(const Request& request);
Response run_packed(const Request& request);
Response run_pack(const Request& request);
Response run_unpack(const Request& request);

}  // namespace weighbridge
