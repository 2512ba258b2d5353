#pragma once

#include "api/operation.h"

namespace weighbridge {

// The report of request.model with every tensor: the answer to an upload and to `stats`.
Response full_report(const Request& request);

}  // namespace weighbridge
