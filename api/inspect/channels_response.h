#pragma once

#include "analysis/slice.h"
#include "api/operation.h"

namespace weighbridge {

// "axis" and "slice".
std::vector<Parameter> channels_parameters();
// Refuses a scalar, and more channels than an answer should hold.
std::size_t requested_channel_axis(const Parameters& parameters, const Shape& shape);

// The statistics of each channel of `whole` under those parameters, as a list for each statistic.
Response channels_response(const Request& request, const Array& whole);

}  // namespace weighbridge
