#pragma once

#include "analysis/slice.h"
#include "api/operation.h"

namespace weighbridge {

// The rmse, largest error and SQNR of each channel, under the parameters "axis" and "slice".
Response channel_errors_response(const Request& request, const Array& original, const Array& difference);

}  // namespace weighbridge
