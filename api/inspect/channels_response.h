#pragma once

#include "analysis/slice.h"
#include "api/operation.h"

namespace weighbridge {

// "axis" and "slice".
std::vector<Parameter> channels_parameters();

// The statistics of each channel of `whole` under those parameters, as a list for each statistic.
Response channels_response(const Request& request, const Array& whole);

}  // namespace weighbridge
